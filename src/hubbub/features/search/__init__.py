"""Full-text search of posts, comments and communities."""
