import jax
import numpy as np
import pytest
from scipy.stats import chisquare

from leads_jax.arrays.bits import random_bits, random_uniform
from leads_jax.arrays.shuffle import shuffled_batches

KEYS = jax.vmap(jax.random.key)(np.arange(2000))


@pytest.mark.parametrize(("size", "batch"), [(1, 1), (5, 8), (7, 1), (103, 10)])
def test_each_index_is_dealt_once(size, batch):
    deals = jax.jit(jax.vmap(lambda key: shuffled_batches(key, size, batch)))(KEYS[:20])
    for index, mask in zip(*jax.device_get(deals), strict=True):
        assert sorted(index[mask]) == list(range(size))
        assert not index[~mask].any()


def test_any_index_is_as_likely_beside_the_first():
    index = np.asarray(jax.jit(jax.vmap(lambda key: shuffled_batches(key, 200, 20)[0]))(KEYS))
    companions = index[(index == 0).any(axis=2)]
    assert chisquare(np.bincount(companions.ravel())[1:]).pvalue > 0.001


def test_bits_are_independent_across_places_and_neighbouring_seeds():
    bits = np.asarray(jax.jit(jax.vmap(lambda key: random_bits(key, (64,))))(KEYS))
    for digits in (bits % 8, bits >> 29):
        for first, second in ((digits[::2], digits[1::2]), (digits[:, ::2], digits[:, 1::2])):
            assert chisquare(np.bincount((first * 8 + second).ravel())).pvalue > 0.001
    assert len(np.unique(bits)) > 0.999 * bits.size


def test_uniform_fills_the_unit_interval():
    values = np.asarray(jax.jit(lambda: random_uniform(KEYS[0], (100, 100)))())
    assert chisquare(np.bincount((values.ravel() * 20).astype(int)), [500] * 20).pvalue > 0.001
