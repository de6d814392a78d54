"""What more than one tool needs. It knows none of them."""
