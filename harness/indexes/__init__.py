"""Looks items up in an infini-gram index, and builds one."""
