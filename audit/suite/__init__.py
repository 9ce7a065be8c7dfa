"""Several benchmarks as one: their average, and what it hides."""
