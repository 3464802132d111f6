"""`run` on an image: samplers at equal cost on one smoothed posterior, with no draws kept."""
