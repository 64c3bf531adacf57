"""Retargeting: a facade gains or loses whole bays and floors."""

from texsynth.tasks.retarget.api import retarget

__all__ = ["retarget"]
