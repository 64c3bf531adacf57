import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.synthesis.seams import choose_layers


def energy(labels, layers, costs):
    total = sum(costs[at][label] for at, label in np.ndenumerate(labels))
    for p, q in itertools.combinations(np.ndindex(labels.shape), 2):
        if np.abs(np.subtract(p, q)).sum() == 1:
            total += sum(abs(layers[r][labels[p], 0] - layers[r][labels[q], 0]) for r in (p, q))
    return total


@given(st.integers(0, 1000), st.sampled_from([(1, 6), (6, 1), (2, 3)]))
def test_the_labels_come_close_to_the_best_of_all(seed, shape):
    rng = np.random.default_rng(seed)
    layers, costs = rng.random((*shape, 3, 1)) / 2, rng.random((*shape, 3))
    labels = choose_layers(layers, np.ones(costs.shape, bool), costs, np.ones(shape, bool))
    every = itertools.product(range(3), repeat=6)
    best = min(energy(np.reshape(choice, shape), layers, costs) for choice in every)
    assert energy(labels, layers, costs) <= best * 1.03
