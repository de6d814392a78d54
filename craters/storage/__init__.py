"""A set's data in the file, and its binding to its ground."""
