"""Holds an audit to the plan that was registered for it."""
