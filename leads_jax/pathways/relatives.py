"""The training genomes that most resemble a sample, and what they have."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from scipy import sparse

from leads_jax.arrays.overlap import as_words, cosines
from leads_jax.arrays.padding import round_up

_BLOCK = 512
_NEAREST = 64
_MARKERS = 60
_NEAR, _WIDE, _FLAT = 0.012, 0.035, 0.2  # The drops in cosine that cut a genome's weight by e.


class Resemblance(NamedTuple):
    """How samples, one to a column, compare with the training genomes."""

    similarity: np.ndarray
    """The cosine to the nearest genome."""
    completeness: np.ndarray
    """The share found of the ECs that most genomes have."""
    rows: np.ndarray
    """(samples, nearest): the nearest genomes, best first."""
    cosines: np.ndarray


class Relatives:
    """Training genomes to compare with, from their ECs as rows of packed bits."""

    def __init__(self, bits: np.ndarray, ecs: int) -> None:
        self.profiles = np.unpackbits(bits, 1, ecs)
        frequencies = self.profiles.sum(0, np.uint16) / len(bits)
        self._markers = np.argsort(-frequencies, kind="stable")[: min(_MARKERS, 1 + ecs // 10)]
        self._expected = frequencies[self._markers].sum()
        self.has_core = self._expected > 0.8 * len(self._markers) and ecs >= 10 * _MARKERS
        """Whether enough ECs are nearly universal for completeness to be estimated."""
        self._on_device = jax.device_put(as_words(bits))

    def compare(self, x: np.ndarray) -> Resemblance:
        """`x` is (samples, ECs), of 0 and 1."""
        best, rows = jax.device_get(_nearest(self._on_device, as_words(np.packbits(x > 0, 1))))
        completeness = np.minimum(x[:, self._markers].sum(1) / self._expected, 1, dtype="f")
        return Resemblance(best[:, 0], completeness, rows, best)

    def typical_ecs(self, like: Resemblance) -> np.ndarray:
        """(ECs, samples): the share of each sample's nearest genomes that have each EC."""
        weights = _weights(like.cosines[:, :16], _NEAR)
        return np.einsum("nk,nke->ne", weights, self.profiles[like.rows[:, :16]]).T.copy()


def pack(x: sparse.csr_array) -> np.ndarray:
    return np.packbits(x.astype(bool).toarray(), 1)


def cluster(x: sparse.csr_array, cosine: float, most: int) -> np.ndarray:
    """Each row's leader: the nearest earlier leader within `cosine`, or else itself.

    Once there are `most` leaders, the other rows join their nearest.
    """
    n, leaders = x.shape[0], np.zeros(0, int)
    follows, words = np.empty(n, int), as_words(pack(x[:1])).shape[1]
    # The block, and then room for all the leaders: one shape, so that it compiles once.
    sets = np.zeros((_BLOCK + round_up(min(most, n), _BLOCK), words), np.uint32)
    for start in range(0, n, _BLOCK):
        block = as_words(pack(x[start : start + _BLOCK]))
        sets[: len(block)] = block
        found = np.asarray(cosines(sets[:_BLOCK], sets))[: len(block)]
        within, before = found[:, : len(block)], found[:, _BLOCK : _BLOCK + len(leaders)]
        taken = before.max(1, initial=0) >= cosine
        new: list[int] = []
        for row in np.flatnonzero(~taken).tolist():
            if not taken[row] and len(leaders) + len(new) < most:
                new.append(row)
                taken |= within[row] >= cosine
        sets[_BLOCK + len(leaders) :][: len(new)] = block[new]
        leaders = np.append(leaders, start + np.array(new, int))
        follows[start : start + _BLOCK] = leaders[np.hstack([before, within[:, new]]).argmax(1)]
    return follows


def salts(count: int) -> np.ndarray:
    """Numbers that look random, whose sums tell sets apart. Models rely on their never changing."""
    values = np.arange(1, count + 1, dtype=np.uint32)
    for multiplier in (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35):
        values = (values ^ (values >> np.uint32(15))) * np.uint32(multiplier)
    return values


def pattern_codes(own: sparse.csr_array, x: np.ndarray) -> np.ndarray:
    """(samples, pathways): an even number for the set of each pathway's `own` ECs in each sample.

    A training genome's code has 1 added where it has the pathway.
    """
    even = (salts(own.shape[1]) >> np.uint32(17) << np.uint32(1)).astype(np.uint16)
    salted = sparse.csr_array((even[own.indices], own.indices, own.indptr), own.shape)
    return np.ascontiguousarray((salted @ x.T.astype(np.uint16, order="C")).T)


def poll(codes: Array, like: Resemblance, asked: np.ndarray) -> np.ndarray:
    """(6, pathways, samples): what the nearest genomes say, given their `codes` and the samples'.

    First come the near and the wide shares that have the pathway. Then, for a wide and a flat
    weighting, those with the same set of its ECs that have it, and those that lack it.
    """
    weights = np.stack([_weights(like.cosines, drop) for drop in (_NEAR, _WIDE, _FLAT)])
    return np.asarray(_poll(codes, like.rows, weights, asked))


def _weights(best: np.ndarray, drop: float) -> np.ndarray:
    weights = np.exp((best - best[:, :1]) / drop)
    return weights / weights.sum(1, keepdims=True)


@jax.jit
def _nearest(profiles: Array, x: Array) -> tuple[Array, Array]:
    return jax.lax.top_k(cosines(x, profiles), min(_NEAREST, len(profiles)))


@jax.jit
def _poll(codes: Array, rows: Array, weights: Array, asked: Array) -> Array:
    def one(sample: tuple[Array, Array, Array]) -> Array:
        rows, weights, asked = sample
        theirs = codes[rows]
        has, agrees, denies = (theirs & 1) == 1, theirs == asked + 1, theirs == asked
        return jnp.concatenate([weights[:2] @ has, weights[1:] @ agrees, weights[1:] @ denies])

    return jax.lax.map(one, (rows, weights.swapaxes(0, 1), asked)).transpose(1, 2, 0)
