"""Running a community: creating and joining it, and its roles, bans, settings and flair."""
