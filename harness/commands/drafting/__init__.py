"""Drafts the two YAML files for a repository, by reading it. None of its code is run."""
