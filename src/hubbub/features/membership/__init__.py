"""Creating and joining communities, and giving roles in them."""
