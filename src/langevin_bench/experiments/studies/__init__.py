"""The kinds of study. The module named by a config's `kind` holds a subclass of `Study` named `Kind`."""
