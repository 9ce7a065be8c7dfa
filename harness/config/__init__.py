"""What users write: `benchmarks.yaml` and `submission.yaml`."""
