"""The append-only record of every look at a test set."""
