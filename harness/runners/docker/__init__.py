"""The runner for strangers' code."""
