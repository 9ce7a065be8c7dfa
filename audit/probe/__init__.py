"""Tests a model itself for having been trained on a benchmark's items."""
