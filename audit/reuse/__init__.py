"""What selection and adaptation do to a score."""
