"""Samplers at equal cost on an image, with a check at a small size."""
