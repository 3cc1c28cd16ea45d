"""Turns ids into what a viewer may see. Every list and page passes through here."""
