"""Generated sites: a small one to look at, and a large one to measure."""
