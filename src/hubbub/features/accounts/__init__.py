"""Identity: accounts, passwords, logins and karma."""
