"""Who may see and do what, on every route."""
