"""A member's say over their data: export, deletion and retention, and the same for imported authors."""
