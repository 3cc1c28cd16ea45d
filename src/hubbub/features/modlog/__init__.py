"""The append-only record of moderators' actions."""
