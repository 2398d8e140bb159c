"""The equations of TransE (Bordes et al., 2013): a true triple has head + relation ≈ tail.

A query is (entity, relation) and asks for a tail. With R relations, relation `r + R` is the
inverse of `r`, so that (tail, r + R) asks for a head.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Bool, Float, Int

# Keeps the gradient of a square root finite at zero distance.
_TINY = 1e-12


class Embeddings(NamedTuple):
    """A model. `relations[1]` holds the inverses if they were learnt apart from `-relations[0]`."""

    entities: Float[ArrayLike, "entities dim"]
    relations: Float[ArrayLike, "sides relations dim"]


def invert(triples: Int[ArrayLike, "n 3"], relations: int) -> Int[np.ndarray, "n 3"]:
    """(tail, inverse relation, head) for each triple of a graph with that many `relations`."""
    return np.asarray(triples)[:, ::-1] + np.array([0, relations, 0], np.int32)


def translate(embeddings: Embeddings, queries: Int[ArrayLike, "*n 2"]) -> Float[Array, "*n dim"]:
    """Where the answer to each query should lie: entity + relation."""
    entities, relations, queries = (jnp.asarray(array) for array in (*embeddings, queries))
    inverses = relations[1] if len(relations) == 2 else -relations[0]
    return entities[queries[..., 0]] + jnp.concatenate([relations[0], inverses])[queries[..., 1]]


def distance(
    points: Float[Array, "*#n dim"], targets: Float[Array, "*#n dim"], norm: int = 2
) -> Float[Array, "*n"]:
    """‖point − target‖ in the L1 or L2 norm (Eq. 1 of Erten et al., 2023)."""
    if norm == 1:
        return jnp.sum(jnp.abs(points - targets), axis=-1)
    return jnp.sqrt(jnp.sum(jnp.square(points - targets), axis=-1) + _TINY)


def pairwise_distance(
    points: Float[Array, "n dim"],
    targets: Float[Array, "m dim"],
    norm: int = 2,
    inner: Callable[[Array, Array], Array] = jnp.inner,
) -> Float[Array, "n m"]:
    """The distance from every point to every target; in L2, one matrix product, by `inner`."""
    if norm == 1:
        # A point at a time, recomputed for the gradient, or an n × m × dim array is kept.
        return jax.lax.map(jax.checkpoint(lambda point: distance(point, targets, 1)), points)
    lengths = jnp.sum(jnp.square(points), axis=1)[:, None] + jnp.sum(jnp.square(targets), axis=1)
    return jnp.sqrt(jnp.maximum(lengths + inner(-2 * points, targets), _TINY))


def margin_loss(
    true: Float[Array, " n"],
    false: Float[Array, "n negatives"],
    counted: Bool[Array, "n negatives"],
    margin: ArrayLike,
) -> Float[Array, " n"]:
    """The mean of max(0, margin + true distance − false distance) over the `counted` negatives."""
    hinge = jnp.where(counted, jnp.maximum(margin + true[:, None] - false, 0), 0)
    return hinge.sum(axis=1) / jnp.maximum(counted.sum(axis=1), 1)


def softmax_loss(
    true: Float[Array, " n"],
    false: Float[Array, "n negatives"],
    counted: Bool[Array, "n negatives"],
) -> Float[Array, " n"]:
    """Cross-entropy of the true answer among the `counted` negatives, with −distance as logit."""
    gaps = jnp.where(counted, true[:, None] - false, -jnp.inf)
    shift = jax.lax.stop_gradient(jnp.max(gaps, axis=1, initial=0))
    return shift + jnp.log(jnp.exp(-shift) + jnp.exp(gaps - shift[:, None]).sum(axis=1))


def score_triples(
    embeddings: Embeddings, triples: Int[ArrayLike, "*n 3"], norm: int = 2
) -> Float[Array, "*n"]:
    """Minus the distance of each triple: higher is likelier."""
    triples = jnp.asarray(triples)
    tails = jnp.asarray(embeddings.entities)[triples[..., 2]]
    return -distance(translate(embeddings, triples[..., :2]), tails, norm)


def scorer(
    embeddings: Embeddings, norm: int = 2, candidates: Int[ArrayLike, " m"] | None = None
) -> Partial:
    """A function from queries to the scores of all entities, or of `candidates` in their order.

    It is a pytree, so `rank`, `top_k` and `jit` take it without compiling again for new weights.
    """
    return Partial(_SCORE[norm], embeddings, candidates)


def _score(norm: int, embeddings: Embeddings, candidates: Array | None, queries: Array) -> Array:
    entities = jnp.asarray(embeddings.entities)
    targets = entities if candidates is None else entities[candidates]
    return -pairwise_distance(translate(embeddings, queries), targets, norm)


_SCORE = {norm: partial(_score, norm) for norm in (1, 2)}


def order_scorer(embeddings: Embeddings, norm: int = 2) -> Partial:
    """A `scorer` for ranking only: its scores are in the same order, and are not distances.

    In L2 they are 2 point · entity − ‖entity‖², which is a matrix product and no more.
    """
    if norm == 1:
        return scorer(embeddings, norm)
    embeddings = jax.device_put(embeddings)
    return Partial(_inner_products, embeddings, _with_lengths(embeddings.entities))


@jax.jit
def _with_lengths(entities: Array) -> Array:
    return jnp.column_stack([2 * entities, -jnp.sum(jnp.square(entities), axis=1)])


def _inner_products(embeddings: Embeddings, targets: Array, queries: Array) -> Array:
    points = translate(embeddings, queries)
    return jnp.column_stack([points, jnp.ones(len(points), points.dtype)]) @ targets.T
