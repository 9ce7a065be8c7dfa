"""What a run shows against itself."""
