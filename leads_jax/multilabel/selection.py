"""Score a pool with the ensemble and keep its best samples: section 3.2."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array

from leads_jax.arrays.blocks import block_rows, dense, map_rows
from leads_jax.errors import require
from leads_jax.multilabel import acquisition
from leads_jax.multilabel.diversity import spread_out
from leads_jax.multilabel.ensemble import member_probabilities
from leads_jax.multilabel.objective import Params
from leads_jax.multilabel.settings import Settings

_BLOCK_CELLS = 4_000_000
_BY_NAME: dict[str, Callable[[Array, Array, Array, int], Array]] = {
    "entropy": lambda p, y, positives, k: acquisition.entropy(p),
    "bernoulli-entropy": lambda p, y, positives, k: acquisition.entropy(p, bernoulli=True),
    "mi": lambda p, y, positives, k: acquisition.mutual_information(p),
    "bernoulli-mi": lambda p, y, positives, k: acquisition.mutual_information(p, bernoulli=True),
    "vr": lambda p, y, positives, k: acquisition.variation_ratios(p, k),
    "npsp": acquisition.psp_at_k,
    "balanced": lambda p, y, positives, k: acquisition.rarity(p, y, positives),
}


def subset_size(n: int, settings: Settings) -> int:
    return n if settings.acquisition == "full" else max(1, round(settings.fraction * n))


def select(
    rng: np.random.Generator,
    params: Params,
    x: Callable[[np.ndarray], np.ndarray],
    y: Any,
    settings: Settings,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to keep, best first, and their scores. `x` gives the features of rows."""
    n = y.shape[0]
    if settings.acquisition == "full":
        return np.arange(n), np.ones(n, np.float32)
    if settings.acquisition == "random":
        scores = rng.random(n, np.float32)
    else:
        score, most = _scorer(params, x, y, settings)
        scores = map_rows(score, n, most)
        require(
            scores.shape == (n,) and np.isfinite(scores).all(),
            "the acquisition function must give one finite score for each sample",
        )
    if settings.acquisition == "npsp":
        scores = 1 - np.asarray(acquisition.normalise(scores))
    elif settings.acquisition == "balanced":
        scores = spread_out(scores, y)
    # Ties fall in a seeded order, as the file's own often follows the taxonomy.
    chosen = np.lexsort((rng.random(n), -scores))[: subset_size(n, settings)]
    return chosen, scores[chosen]


def compile_scoring(
    params: Params, x: Callable[[np.ndarray], np.ndarray], y: Any, settings: Settings
) -> None:
    """Score one block, so that `select` finds its program compiled."""
    if settings.acquisition not in ("full", "random"):
        score, most = _scorer(params, x, y, settings)
        score(block_rows(y.shape[0], most)[0])


def _scorer(
    params: Params, x: Callable[[np.ndarray], np.ndarray], y: Any, settings: Settings
) -> tuple[Callable[[np.ndarray], Array], int]:
    """A function that scores rows, and the most that it should be given at once."""
    positives = np.asarray(y.sum(0), np.float32)

    def score(rows: np.ndarray) -> Array:
        return _score(params, positives, x(rows), dense(y[rows]), settings.acquisition, settings.k)

    return score, int(np.clip(_BLOCK_CELLS // params.intercepts.size, 128, 512))


@partial(jax.jit, static_argnames="how")
def _score(params: Params, positives: Array, x: Array, y: Array, how: Any, k: int) -> Array:
    probabilities = member_probabilities(params, x)
    if callable(how):
        return how(probabilities, y, positives)
    return _BY_NAME[how](probabilities, y, positives, k)
