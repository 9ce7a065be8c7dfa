"""The metrics, and how answers become a score."""
