"""Whether a benchmark can still tell its leaders apart."""
