"""A thin adapter for each check: it gathers the inputs and calls `audit`."""
