"""Resolves and keeps Python packages."""
