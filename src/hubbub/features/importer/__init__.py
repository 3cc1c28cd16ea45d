"""Imports Reddit archives: read and sort on disk, choose the communities, then write in batches."""
