"""Signing up, logging in, and a member's own lists and settings."""
