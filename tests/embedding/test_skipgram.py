from functools import partial

import jax
import numpy as np
import optax
import pytest
from scipy.special import expit

from leads_jax.embedding import skipgram
from leads_jax.embedding.walks import WalkSettings, make_graph, random_walks
from leads_jax.errors import InputError

KEY = jax.random.key(0)


def test_walks_have_the_probabilities_of_the_definition():
    rng = np.random.default_rng(3)
    types, linked = np.arange(12) % 3, np.triu(rng.random((12, 12)) < 0.55, 1)
    graph = make_graph(np.vstack([np.argwhere(linked)] * 2 + [[4, 4]]), types)
    linked |= linked.T
    settings = WalkSettings(length=5, stay=0.3, leave=0.9, back=0.5, outward=3)
    starts = np.zeros(100_000, int)
    walks = np.asarray(jax.jit(random_walks, static_argnums=3)(KEY, graph, starts, settings))
    assert linked[walks[:, :-1], walks[:, 1:]].all()

    def chances(path):
        bias = np.ones(12)
        if len(path) > 1:
            bias = np.where(np.arange(12) == path[-2], 2, np.where(linked[path[-2]], 1, 1 / 3))
        weights = np.zeros(12)
        for kind in set(types[linked[path[-1]]]):
            options = linked[path[-1]] & (types == kind)
            weight = options.sum() * (0.3 if kind == types[path[-1]] else 0.9)
            weight /= 1 + list(types[path[-3:]]).count(kind)
            weights[options] = weight * bias[options] / bias[options].sum()
        return weights / weights.sum()

    for length in range(1, 5):
        paths, which = np.unique(walks[:, :length] @ 12 ** np.arange(length), return_inverse=True)
        table = np.array([chances(path // 12 ** np.arange(length) % 12) for path in paths])
        expected = table * np.bincount(which)[:, None]
        seen = np.bincount(which * 12 + walks[:, length], minlength=table.size).reshape(-1, 12)
        cells = expected > 5
        statistic = ((seen - expected)[cells] ** 2 / expected[cells]).sum()
        assert statistic < cells.sum() + 4 * np.sqrt(2 * cells.sum())


def test_a_step_equals_word2vec_pair_by_pair():
    """Nodes 0 and 1 hold the only tickets of their types, and 9 is padding."""
    types = np.arange(9) % 2
    noise = skipgram.Noise(skipgram.make_pools(types, np.arange(9) < 2), np.array([0, 1]))
    walks = np.random.default_rng(0).integers(9, size=(3, 27))
    walks[1, 22:] = walks[2] = 9
    settings = skipgram.Settings(dim=4, window=3, negatives=2, learning_rate=1)
    state = jax.jit(skipgram.init, static_argnums=(1, 2, 3))(KEY, 9, settings, optax.sgd)
    step = partial(skipgram.step, settings=settings, noise=noise, optimizer=optax.sgd)
    after, _ = jax.jit(step)(KEY, state, walks)

    centres, contexts = before = np.array([table.rows for table in state], float)
    expected = before.copy()
    for walk in (walk[walk < 9] for walk in walks):
        for i, j in np.ndindex(len(walk), len(walk)):
            weight, centre = max(4 - abs(i - j), 0) / 3 * (i != j), walk[i]
            for other, label in [(walk[j], 1), *[(types[centre], 0)] * 2]:
                error = weight * (label - expit(centres[centre] @ contexts[other]))
                expected[0, centre] += error * contexts[other]
                expected[1, other] += error * centres[centre]
    np.testing.assert_allclose([table.rows for table in after], expected, atol=1e-4)


def test_noise_follows_the_degree():
    star = make_graph([(0, leaf) for leaf in range(1, 16)], np.zeros(16, int))
    tickets = np.bincount(skipgram.make_noise(star).pools.members)
    assert tickets[0] / tickets[1] == pytest.approx(8**0.75, rel=0.02)


def test_a_node_with_no_edge_is_refused():
    with pytest.raises(InputError, match="every node needs an edge"):
        make_graph([(0, 1), (2, 2)], [0, 0, 1])
