"""Evidence in, three verdicts out."""
