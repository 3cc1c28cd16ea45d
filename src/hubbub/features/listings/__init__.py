"""Ranked lists of posts and comments."""
