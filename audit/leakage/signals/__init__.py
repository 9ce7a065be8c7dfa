"""Windows of signal that a test set shares with a training set, by time or by their samples."""
