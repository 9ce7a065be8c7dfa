"""Readers for the tables and logs that users already have."""
