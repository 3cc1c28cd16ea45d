"""Breaks a real site while it is in use. `python -m tests.faults` runs the long drills."""
