"""The sidebar's layout."""
