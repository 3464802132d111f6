"""What `run`, `score` and `anneal` do: make or take draws, compare them with a reference, and diagnose."""
