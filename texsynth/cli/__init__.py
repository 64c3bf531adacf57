"""The `texsynth` command: parse, call, report."""

from texsynth.cli.entry import main

__all__ = ["main"]
