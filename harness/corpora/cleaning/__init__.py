"""Writes a corpus again without the documents that hold items."""
