"""Hubbub: a community site with posts, votes, threads and feeds."""
