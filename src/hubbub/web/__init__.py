"""What the website and the APIs share: logins, shared pages with their overlays, and replies."""
