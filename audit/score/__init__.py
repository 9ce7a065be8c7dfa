"""The check that reports the score, with its uncertainty."""
