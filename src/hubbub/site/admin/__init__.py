"""The pages for site admins."""
