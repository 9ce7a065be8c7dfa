"""Segmentation masks as labels and as answers."""
