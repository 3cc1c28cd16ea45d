"""What admins do for the whole site: its settings, who gets in, spam waves and takedowns."""
