"""Lists made for one member."""
