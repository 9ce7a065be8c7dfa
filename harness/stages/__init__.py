"""The steps of an audit. Each takes a case and returns one part of the report."""
