"""Super-resolution from a sharp picture of part of the facade, or of a similar one."""

from texsynth.tasks.superres.api import super_resolve

__all__ = ["super_resolve"]
