"""Times every route and command, cold and warm: `python -m bench.sweep`."""
