"""Names and files become objects: Hydra composition, validation and construction."""
