"""Coarse-to-fine search and vote, shared by every task."""
