"""The pages that anyone reads: listings, feeds, threads and profiles."""
