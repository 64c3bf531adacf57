"""Rectification: a wall in a photograph, seen head on."""

from texsynth.tasks.rectify.api import rectify

__all__ = ["rectify"]
