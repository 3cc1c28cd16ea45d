"""Settings of the whole site that admins change while it runs."""
