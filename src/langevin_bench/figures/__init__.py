"""Figures from tidy tables. A figure computes nothing.

The module named after a kind of study has `draw(tables)`, which yields (name, figure) pairs.
"""
