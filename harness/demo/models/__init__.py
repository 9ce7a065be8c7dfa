"""The code of the demo's submissions. Each file is copied into a folder as its `predict.py`."""
