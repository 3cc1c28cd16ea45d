"""Programs that act for members, and the OAuth grants that let them."""
