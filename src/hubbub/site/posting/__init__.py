"""Writing, editing and voting, and starting a community."""
