"""Evidence from deployment: silent operation, staged rollout and comparative studies."""
