"""Pure building blocks. Nothing here does I/O."""
