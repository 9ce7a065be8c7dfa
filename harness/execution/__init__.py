"""The plan of runs, with their fingerprints and bundles."""
