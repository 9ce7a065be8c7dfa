"""Resampling, intervals, comparisons and variance."""
