"""Moderators' pages, and the forms by which members reach them."""
