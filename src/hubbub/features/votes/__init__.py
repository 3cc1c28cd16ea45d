"""Votes: cast in shared commits, and counted by the worker."""
