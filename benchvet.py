"""The public Python API of benchvet."""
