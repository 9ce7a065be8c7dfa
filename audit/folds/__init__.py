"""Cross-validation: the folds, their scores, and what a subject on both sides was worth."""
