"""Reads a leaderboard's results from a table or from evaluation logs."""

from harness.formats.results.columns import Columns
from harness.formats.results.reader import read_results

__all__ = ["Columns", "read_results"]
