"""Obtains the evidence that `audit` judges."""
