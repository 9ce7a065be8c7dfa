"""Reads corpora shard by shard and runs the scan over them."""
