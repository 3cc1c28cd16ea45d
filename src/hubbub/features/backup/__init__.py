"""Backups, restoring them, and the read-only mode in which a site moves."""
