"""Hole filling: a facade's repeats give the layout, and search and vote make it seamless."""

from texsynth.tasks.fill.api import fill_holes

__all__ = ["fill_holes"]
