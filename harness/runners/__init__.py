"""Builds and runs a submission."""
