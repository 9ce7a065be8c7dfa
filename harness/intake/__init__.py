"""Turns what a user names, a submission or a log, into a case to audit."""
