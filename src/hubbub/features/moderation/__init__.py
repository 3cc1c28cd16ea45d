"""Screening, and what moderators do."""
