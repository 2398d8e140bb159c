"""A selection that beats random: samples with rare labels, unlike each other."""

from typing import Any

import numpy as np
from scipy import sparse

from leads_jax.arrays.blocks import dense

_BLOCK = 1024
_RIVALS = 8192  # A sample is compared with this many at most, so that time stays linear.
_POWER = 0.7  # Lower favours rare labels, higher the typical sample.


def spread_out(scores: np.ndarray, y: Any) -> np.ndarray:
    """Scale each score by the sample's distance from its nearest better-scored one.

    Close relatives score well for the same reasons, so only the first of them teaches much. Enough
    samples to have every label between them are then lifted above all others.
    """
    order = np.argsort(-scores, kind="stable")
    spread = np.empty_like(scores)
    spread[order] = scores[order] * _novelty(y, order) ** _POWER
    return _cover_labels(spread, y)


def _novelty(y: Any, order: np.ndarray) -> np.ndarray:
    """One less the largest cosine between each row of `order` and an earlier one."""
    rivals = np.zeros((0, y.shape[1]), np.float32)
    novelty = np.empty(len(order), np.float32)
    for start in range(0, len(order), _BLOCK):
        block = dense(y[order[start : start + _BLOCK]])
        block = block / np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1e-9)
        nearest = np.maximum(
            np.tril(block @ block.T, -1).max(1), (block @ rivals.T).max(1, initial=0)
        )
        novelty[start : start + _BLOCK] = np.maximum(1 - nearest, 1e-4)
        rivals = np.concatenate([rivals, block[nearest < 0.99]])[:_RIVALS]
    return novelty


def _cover_labels(scores: np.ndarray, y: Any) -> np.ndarray:
    """Lift a few samples that between them have every label, taking the rarest labels first."""
    by_label = sparse.csc_array(y)
    positives = np.diff(by_label.indptr)
    covered, lifted = positives == 0, scores.copy()
    for label in np.argsort(positives, kind="stable"):
        if not covered[label]:
            rows = by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]
            best = rows[scores[rows].argmax()]
            lifted[best] += scores.max() + 1e-6
            covered |= dense(y[[best]])[0] > 0
    return lifted
