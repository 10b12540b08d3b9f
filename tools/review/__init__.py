"""What a reader adds to stored results: marks, and names in a library."""
