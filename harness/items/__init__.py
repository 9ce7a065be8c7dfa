"""A benchmark's items: their kinds, and what a run sees of them."""
