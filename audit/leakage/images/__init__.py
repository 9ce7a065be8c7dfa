"""Edited copies among images: cheap candidates, then verification on their pixels."""
