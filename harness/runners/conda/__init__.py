"""Resolves, keeps and installs conda packages. micromamba solves and links, always offline."""
