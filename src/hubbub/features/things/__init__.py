"""Posts and comments, and the life they share: written, screened, edited, removed, deleted."""
