"""Vote checks, and the little that is kept about where accounts come from."""
