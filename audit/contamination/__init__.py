"""Finds benchmark items in corpus text, and measures what that did to a score."""
