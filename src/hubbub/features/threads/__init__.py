"""Comment trees."""
