"""Writing results: files, tidy tables and output folders."""
