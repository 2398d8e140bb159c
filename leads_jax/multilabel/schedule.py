"""Which samples each member sees at each step of a fit, and at what learning rate."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Float, UInt32
from scipy import sparse

from leads_jax.multilabel.selection import subset_size
from leads_jax.multilabel.settings import Settings
from leads_jax.multilabel.training import Batch

_BLOCK_CELLS = 8_000_000  # Features sent to the device at once.
_BLOCK_STEPS = 32
_WARM_UP_STEPS = 5

View = Callable[[np.random.Generator, int, np.ndarray], np.ndarray]
"""`(rng, member, rows) -> features`: what a member sees of those samples. Booleans are quickest.

The pool is scored as member 0 sees it, which must then not be at random."""


class Block(NamedTuple):
    """Steps that go to the device together. Those after the first `real` are padding."""

    real: int
    keys: UInt32[np.ndarray | Array, "steps 2"]
    rates: Float[np.ndarray | Array, " steps"]
    batches: Batch


class Schedule:
    """Each round's subset size, a member's share of it, and its steps."""

    def __init__(self, samples: int, features: int, settings: Settings) -> None:
        self._settings, kept = settings, subset_size(samples, settings)
        # After the first round, as many fresh samples join those that were chosen.
        self.sizes = [kept] + [min(samples, 2 * kept)] * (settings.rounds - 1)
        self.shares = [max(1, round(settings.member_share * size)) for size in self.sizes]
        steps = [settings.epochs * share / settings.batch_size for share in self.shares]
        stretch = max(1, settings.min_steps / sum(steps))
        self.steps = [math.ceil(stretch * count) for count in steps]
        cells = settings.members * settings.batch_size * features
        self._length = max(1, min(_BLOCK_STEPS, _BLOCK_CELLS // cells))

    def blocks(
        self,
        rng: np.random.Generator,
        round_: int,
        chosen: np.ndarray,
        see: View,
        y: sparse.csr_array,
    ) -> Iterator[tuple[int, Block]]:
        """A round's blocks, each with the number of the fit's steps that are done after it."""
        fresh = rng.permutation(np.setdiff1d(np.arange(y.shape[0]), chosen))
        subset = np.concatenate([chosen, fresh[: self.sizes[round_] - len(chosen)]])
        members, length = range(self._settings.members), self._length
        rows = np.stack([self._batches(rng, round_, subset) for _ in members], 1)
        before = sum(self.steps[:round_])
        for start in range(0, len(rows), length):
            steps, count = np.arange(start, start + length), min(length, len(rows) - start)
            block = rows[np.minimum(steps, len(rows) - 1)]
            seen = [see(rng, m, block[:, m].ravel()) for m in members]
            x = np.stack([own.reshape(length, block.shape[2], -1) for own in seen], 1)
            labels = y[block.ravel()].toarray().reshape(*block.shape, -1)
            batches = Batch(x, labels, np.ones(block.shape, np.float32))  # type: ignore[arg-type]
            keys = rng.integers(2**32, size=(length, 2), dtype="u4")
            yield before + start + count, Block(count, keys, self._rates(before + steps), batches)

    def _batches(self, rng: np.random.Generator, round_: int, subset: np.ndarray) -> np.ndarray:
        """One member's rows for each step: passes over its own share, each in a new order."""
        own, size = rng.permutation(subset)[: self.shares[round_]], self._settings.batch_size
        needed = self.steps[round_] * size
        passes = rng.permuted(np.tile(own, (math.ceil(needed / len(own)), 1)), axis=1)
        return passes.ravel()[:needed].reshape(-1, size)

    def _rates(self, steps: np.ndarray) -> np.ndarray:
        """A short rise, and then a straight fall to zero at the end of the fit."""
        rise, fall = (steps + 1) / _WARM_UP_STEPS, 1 - steps / sum(self.steps)
        shape = np.minimum(rise, 1) * np.maximum(fall, 0)
        return (self._settings.learning_rate * shape).astype(np.float32)
