"""Labels that reach a run."""
