"""Texture synthesis: blocks quilted on the example's lattice, then search and vote."""

from texsynth.tasks.texture.api import synthesize

__all__ = ["synthesize"]
