"""Compares an evaluation log with a rerun of what it records."""
