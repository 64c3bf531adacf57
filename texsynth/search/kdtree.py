"""A balanced KD-tree that answers approximate queries by visiting only the likeliest leaves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.runtime.jit import kernel
from texsynth.runtime.threads import in_bands, parallel_map

_LEAF = 32  # Slots in a leaf, compared at once by vector instructions.
_SPREAD_SAMPLES = 8  # Points from which a node judges its widest axis.
_SUBTREE_LEVELS = 8  # A subtree this deep is built in one go, while its points stay in cache.
_QUERY_BAND = 512


@dataclass(frozen=True)
class KDTree:
    """Node i has children 2i and 2i + 1, and node `len(ids) + j` is leaf j."""

    axes: np.ndarray
    splits: np.ndarray
    leaves: np.ndarray  # (leaf, axis, slot) coordinates; infinite in an empty slot.
    ids: np.ndarray  # (leaf, slot)

    @classmethod
    def build(cls, points: np.ndarray) -> Self:
        """Index (n, d) float32 points, splitting each node at the median of its widest axis."""
        depth = ((len(points) - 1) // _LEAF).bit_length()
        count = 1 << depth
        # Spare entries even out the leaves; they follow real points down, then are left empty.
        order = np.arange(count * -(-len(points) // count), dtype=np.int64)
        tree = cls(
            np.zeros(count, np.int32),
            np.zeros(count, np.float32),
            np.empty((count, points.shape[1], _LEAF), np.float32),
            np.empty((count, _LEAF), np.int32),
        )
        top = max(depth - _SUBTREE_LEVELS, 0)

        def entries_of(node: int) -> np.ndarray:
            width = 1 << (node.bit_length() - 1)
            return order.reshape(width, -1)[node - width]

        def finish(node: int) -> None:
            tree._split(points, entries_of(node), node, depth - top)
            leaves = count >> top
            own = slice(node * leaves - count, (node + 1) * leaves - count)
            _pack_leaves(
                points, entries_of(node).reshape(leaves, -1), tree.leaves[own], tree.ids[own]
            )

        for level in range(top):
            nodes = range(1 << level, 2 << level)
            parallel_map(lambda node: tree._split(points, entries_of(node), node, 1), nodes)
        parallel_map(finish, range(1 << top, 2 << top))
        return tree

    def _split(self, points: np.ndarray, order: np.ndarray, root: int, levels: int) -> None:
        for level in range(levels):
            nodes, entries = (
                slice(root << level, (root + 1) << level),
                order.reshape(1 << level, -1),
            )
            middle = entries.shape[1] // 2
            _prefix_sort_keys(points, entries, self.axes[nodes])
            entries.partition(middle, axis=1)
            entries &= 0xFFFFFFFF
            self.splits[nodes] = points[entries[:, middle] % len(points), self.axes[nodes]]

    def query(self, points: np.ndarray, count: int, leaves: int) -> tuple[np.ndarray, np.ndarray]:
        """The `count` nearest points within the `leaves` likeliest leaves of each query.

        Returns their indices and squared distances, nearest first, padded with -1 and infinity.
        With as many leaves as the tree has, the answer is exact.
        """
        points = np.ascontiguousarray(points, np.float32)
        found = np.full((len(points), count), -1, np.int32)
        distances = np.full(found.shape, np.inf, np.float32)
        tree = (self.axes, self.splits, self.leaves, self.ids)

        def search(start: int, stop: int) -> None:
            _query(*tree, points[start:stop], leaves, found[start:stop], distances[start:stop])

        in_bands(search, len(points), _QUERY_BAND)
        return found, distances


@kernel
def _prefix_sort_keys(points: np.ndarray, entries: np.ndarray, axes: np.ndarray) -> None:
    """Put each point's coordinate on its node's widest axis above its index, which breaks ties."""
    count, dimensions = points.shape
    bits = points.view(np.int32)
    sums, squares = np.empty(dimensions, np.float32), np.empty(dimensions, np.float32)
    size = entries.shape[1]
    for node in range(entries.shape[0]):
        for axis in range(dimensions):
            sums[axis] = squares[axis] = 0
        for i in range(_SPREAD_SAMPLES):
            point = entries[node, i * size // _SPREAD_SAMPLES]
            point = point - count if point >= count else point
            for axis in range(dimensions):
                sums[axis] += points[point, axis]
                squares[axis] += points[point, axis] * points[point, axis]
        widest, widest_spread = 0, -1.0
        for axis in range(dimensions):
            spread = squares[axis] - sums[axis] * sums[axis] / _SPREAD_SAMPLES
            if spread > widest_spread:
                widest, widest_spread = axis, spread
        axes[node] = widest
        for i in range(size):
            point = entries[node, i]
            key = np.int64(bits[point - count if point >= count else point, widest])
            # Negative floats sort backwards as integers until their magnitude is inverted.
            entries[node, i] = (key ^ ((key >> 31) & 0x7FFFFFFF)) << 32 | point


@kernel
def _pack_leaves(
    points: np.ndarray, entries: np.ndarray, leaves: np.ndarray, ids: np.ndarray
) -> None:
    for leaf in range(entries.shape[0]):
        for slot in range(_LEAF):
            point = entries[leaf, slot] if slot < entries.shape[1] else len(points)
            ids[leaf, slot] = point
            for axis in range(points.shape[1]):
                leaves[leaf, axis, slot] = points[point, axis] if point < len(points) else np.inf


@kernel
def _query(
    axes: np.ndarray,
    splits: np.ndarray,
    leaves: np.ndarray,
    ids: np.ndarray,
    points: np.ndarray,
    visits: int,
    found: np.ndarray,
    distances: np.ndarray,
) -> None:
    first_leaf, last = len(ids), found.shape[1] - 1
    room = min(visits * 32, first_leaf) + 1  # A descent passes at most 32 branches.
    branches, bounds = np.empty(room, np.int64), np.empty(room, np.float32)
    squared = np.empty(_LEAF, np.float32)
    for query in range(len(points)):
        branches[0], bounds[0], waiting = 1, 0, 1
        for _ in range(visits):
            nearest = 0
            for i in range(1, waiting):
                if bounds[i] < bounds[nearest]:
                    nearest = i
            node, bound = branches[nearest], bounds[nearest]
            if waiting == 0 or bound >= distances[query, last]:
                break
            waiting -= 1
            branches[nearest], bounds[nearest] = branches[waiting], bounds[waiting]
            while node < first_leaf:
                gap = points[query, axes[node]] - splits[node]
                node = 2 * node + (gap >= 0)
                branches[waiting], bounds[waiting] = node ^ 1, max(bound, gap * gap)
                waiting += 1
            leaf = node - first_leaf
            for slot in range(_LEAF):
                squared[slot] = 0
            for axis in range(points.shape[1]):
                coordinate = points[query, axis]
                for slot in range(_LEAF):
                    gap = leaves[leaf, axis, slot] - coordinate
                    squared[slot] += gap * gap
            for slot in range(_LEAF):
                if squared[slot] < distances[query, last]:
                    place = last
                    while place > 0 and squared[slot] < distances[query, place - 1]:
                        distances[query, place] = distances[query, place - 1]
                        found[query, place] = found[query, place - 1]
                        place -= 1
                    distances[query, place], found[query, place] = squared[slot], ids[leaf, slot]
