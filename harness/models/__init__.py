"""Runs a language model with lm-eval: its environment, its weights and the job."""
