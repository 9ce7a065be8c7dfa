"""Runs again what an evaluation log records. A log is a stranger's file, and only data here."""
