"""Scores of calls against true labels, and the supplement's data set statistics."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from leads_jax.arrays.blocks import Matrix, on_host
from leads_jax.errors import require


class Scores(NamedTuple):
    precision: Array
    recall: Array
    f1: Array


class Metrics(NamedTuple):
    hamming: Array
    by_sample: Scores
    """The paper's "average" precision, recall and F1."""
    micro: Scores
    macro: Scores
    """Means over the labels that some sample truly has."""


def scores(truth: ArrayLike, calls: ArrayLike, axis: int | None) -> Scores:
    """Precision, recall and F1, counted along `axis`. Labels may be 0/1 or ±1.

    Where nothing is true and nothing is called, all three are 1; any other 0/0 is 0.
    """
    truth, calls = jnp.greater(truth, 0), jnp.greater(calls, 0)
    right, true, called = (jnp.sum(v, axis, dtype=float) for v in (truth & calls, truth, calls))

    def ratio(part: Array, whole: Array) -> Array:
        return jnp.where(true + called > 0, part / jnp.maximum(whole, 1), 1)

    return Scores(ratio(right, called), ratio(right, true), ratio(2 * right, true + called))


def hamming_loss(truth: ArrayLike, calls: ArrayLike) -> Array:
    return jnp.mean(jnp.greater(truth, 0) != jnp.greater(calls, 0))


def evaluate(truth: ArrayLike, calls: ArrayLike) -> Metrics:
    """Every metric, for two (samples, labels) arrays."""
    shapes = jnp.shape(truth), jnp.shape(calls)
    require(shapes[0] == shapes[1], f"truth and calls differ in shape: {shapes}")
    occurs = jnp.any(jnp.greater(truth, 0), 0)
    return Metrics(
        hamming_loss(truth, calls),
        Scores(*(v.mean() for v in scores(truth, calls, 1))),
        scores(truth, calls, None),
        Scores(
            *(jnp.sum(v * occurs) / jnp.maximum(occurs.sum(), 1) for v in scores(truth, calls, 0))
        ),
    )


def statistics(x: Matrix, y: Matrix) -> dict[str, float]:
    """The columns of the supplement's Table 1, under its names, for counts x and labels y."""
    n = x.shape[0]
    table: dict[str, float] = {"S": n}
    for letter, matrix in (("L", on_host(y) > 0), ("R", on_host(x))):
        total = float(matrix.sum(dtype="float64"))
        distinct = int(((matrix > 0).sum(0) > 0).sum())
        table |= {
            letter: total,
            f"{letter}Card": total / n,
            f"{letter}Den": 1 / n if total else 0,  # Cardinality over total, as defined there.
            f"D{letter}": distinct,
            f"PD{letter}": distinct / n,
        }
    return table | {"PLR": table["L"] / table["R"] if table["R"] else 0}
