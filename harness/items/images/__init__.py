"""Compares sets of image files: finds them, decodes each once, and uses every core."""
