"""Patch search: a KD-tree in PCA space proposes, and pixel distances decide."""
