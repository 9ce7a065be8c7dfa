"""Metrics, resampling, variance and agreement."""
