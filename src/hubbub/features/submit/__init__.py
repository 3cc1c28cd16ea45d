"""New posts and comments."""
