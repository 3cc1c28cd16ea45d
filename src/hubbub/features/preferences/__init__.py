"""What a member chooses: whom to follow, what not to see, and what to keep."""
