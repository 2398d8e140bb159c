"""Skip-gram with negative sampling (Mikolov et al., 2013) on walks through a typed graph."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from leads_jax.arrays.bits import random_bits, random_uniform
from leads_jax.arrays.padding import round_up
from leads_jax.arrays.shuffle import shuffled_batches
from leads_jax.embedding.negatives import Pools, draw_like, make_pools, same_type
from leads_jax.embedding.sparse import (
    Optimizer,
    Table,
    init_table,
    row_adagrad,
    take_rows,
    update_rows,
)
from leads_jax.embedding.walks import Graph, WalkSettings, random_walks
from leads_jax.errors import DivergedError, require
from leads_jax.hooks import Progress

# A walk is cut into pieces of this many centres. Each is a small matrix product with its contexts.
_PIECE = 20
# Tickets in the pool of negatives for a weight of 1, which sets how finely weights are kept.
_TICKETS = 16


@dataclass(frozen=True)
class Settings:
    """How to embed a graph's nodes."""

    dim: int = 128
    #: Contexts on each side of a centre.
    window: int = 5
    #: For each pair of centre and context.
    negatives: int = 5
    walks_per_node: int = 100
    #: Walks in a step.
    batch: int = 16
    learning_rate: float = 0.1
    walk: WalkSettings = field(default_factory=WalkSettings)

    def __post_init__(self) -> None:
        for name in ("dim", "window", "negatives", "walks_per_node", "batch"):
            require(getattr(self, name) >= 1, f"{name} must be 1 or more")
        require(0 < self.learning_rate < math.inf, "learning_rate must be above 0")


class State(NamedTuple):
    """The nodes' vectors as centres, which are the embedding, and as contexts."""

    centres: Table
    contexts: Table


class Noise(NamedTuple):
    """Where negatives come from: the pools, and one node of each type to name them by."""

    pools: Pools
    examples: Int[ArrayLike, " types"]


def make_noise(graph: Graph) -> Noise:
    """Negatives by type, in proportion to (degree + 1)^0.75."""
    weights = (np.sum(graph.size, axis=1) + 1) ** 0.75
    pools = make_pools(graph.types, np.rint(_TICKETS * weights).astype(int))
    return Noise(pools, np.unique(graph.types, return_index=True)[1].astype(np.int32))


def window_weights(offsets: Int[ArrayLike, "*shape"], window: int) -> Float[Array, "*shape"]:
    """The chance that word2vec's window, of random width, holds a context at each offset."""
    reach = jnp.abs(offsets)
    return jnp.where(reach > 0, jnp.maximum(window + 1 - reach, 0) / window, 0)


def skipgram_loss(
    centres: Float[Array, "*n centres dim"],
    others: Float[Array, "*n others dim"],
    weights: Float[Array, "*n others centres"],
    is_context: Bool[ArrayLike, " others"],
) -> Float[Array, ""]:
    """The weighted sum of −log σ(centre · context) and −log σ(−centre · negative)."""
    logits = jnp.einsum("...od,...cd->...oc", others, centres)
    return jnp.sum(weights * _softplus(jnp.where(is_context, -1, 1)[:, None] * logits))


@jax.custom_jvp
def _softplus(x: Array) -> Array:
    return jax.nn.softplus(x)


# The derivative by itself needs no logarithm.
_softplus.defjvps(lambda tangent, _, x: tangent * jax.nn.sigmoid(x))


def init(
    key: PRNGKeyArray, nodes: int, settings: Settings, optimizer: Optimizer = row_adagrad
) -> State:
    """Small random vectors."""
    tables = (2 * random_uniform(key, (2, nodes, settings.dim)) - 1) * settings.dim**-0.5
    return State(*(init_table(rows, optimizer(settings.learning_rate)) for rows in tables))


def step(
    key: PRNGKeyArray,
    state: State,
    walks: Int[ArrayLike, "n length"],
    *,
    settings: Settings,
    noise: Noise,
    optimizer: Optimizer = row_adagrad,
    learning_rate: ArrayLike | None = None,
) -> tuple[State, Float[Array, ""]]:
    """One update, and the mean loss of a pair before it. Ids past the last node are padding.

    The centres of a piece of a walk share its negatives, each taking those of its own type.
    """
    nodes, window = len(state.centres.rows), settings.window
    centres, contexts = _pieces(jnp.asarray(walks), window, nodes)
    examples = jnp.repeat(jnp.asarray(noise.examples), settings.negatives)
    bits = random_bits(key, (len(centres), len(examples)))
    negatives = draw_like(bits, examples, noise.pools)

    offsets = np.arange(contexts.shape[1])[:, None] - window - np.arange(_PIECE)
    real = (contexts < nodes)[:, :, None] & (centres < nodes)[:, None]
    attraction = real * window_weights(offsets, window)
    own = same_type(noise.pools, examples[:, None], centres[:, None])
    repulsion = own * attraction.sum(axis=1, keepdims=True)
    used = repulsion.any(axis=2)
    others = jnp.concatenate([contexts, jnp.where(used, negatives, nodes)], axis=1)

    loss, gradients = jax.value_and_grad(skipgram_loss, (0, 1))(
        _vectors(state.centres, centres),
        _vectors(state.contexts, others),
        jnp.concatenate([attraction, repulsion], axis=1),
        np.arange(others.shape[1]) < contexts.shape[1],
    )
    transformation = optimizer(settings.learning_rate if learning_rate is None else learning_rate)
    tables = (
        update_rows(table, ids.ravel(), gradient.reshape(-1, settings.dim), transformation)
        for table, ids, gradient in zip(state, (centres, others), gradients, strict=True)
    )
    return State(*tables), loss / jnp.maximum(attraction.sum(), 1)


@partial(jax.jit, static_argnames=("settings", "optimizer"), donate_argnames="state")
def epoch(
    key: PRNGKeyArray,
    state: State,
    walks: Int[ArrayLike, "n length"],
    *,
    settings: Settings,
    noise: Noise,
    optimizer: Optimizer = row_adagrad,
    learning_rate: ArrayLike | None = None,
) -> State:
    """A `step` for each batch of the shuffled walks. It uses up the `state` that it is given."""
    walks = jnp.asarray(walks)
    batch = min(settings.batch, len(walks))
    keys = jax.random.split(key, 1 + -(-len(walks) // batch))
    order, mask = shuffled_batches(keys[0], len(walks), batch)
    batches = jnp.where(mask[:, :, None], take_rows(walks, order), len(state.centres.rows))
    advance = partial(
        step, settings=settings, noise=noise, optimizer=optimizer, learning_rate=learning_rate
    )
    return jax.lax.scan(
        lambda state, x: (advance(x[0], state, x[1])[0], None), state, (keys[1:], batches)
    )[0]


def fit(
    key: PRNGKeyArray,
    graph: Graph,
    settings: Settings,
    *,
    optimizer: Optimizer = row_adagrad,
    progress: Progress | None = None,
) -> Float[np.ndarray, "nodes dim"]:
    """Embed the nodes. Each round trains on one new walk from every node, at a lower rate."""
    nodes, rounds = np.shape(graph.types)[0], settings.walks_per_node
    graph, noise, starts = jax.device_put((graph, make_noise(graph), np.arange(nodes)))
    static = replace(settings, learning_rate=1, walks_per_node=1)
    first, *keys = jax.random.split(key, 1 + 2 * rounds)
    state = _init(first, nodes, static, optimizer)
    for done in range(rounds):
        state = epoch(
            keys[2 * done],
            state,
            _walks(keys[2 * done + 1], graph, starts, settings.walk),
            settings=static,
            noise=noise,
            optimizer=optimizer,
            learning_rate=settings.learning_rate * (1 - done / rounds),
        )
        if not np.isfinite(np.square(state.centres.rows).sum()):
            raise DivergedError("the embeddings are no longer finite: lower the learning rate")
        if progress:
            progress(done + 1, rounds)
    return np.asarray(state.centres.rows)


_init = jax.jit(init, static_argnums=(1, 2, 3))
_walks = jax.jit(random_walks, static_argnums=3)


def _vectors(table: Table, ids: Array) -> Array:
    # With flat ids, as `update_rows` has them, so that the two share one gather.
    return take_rows(table.rows, ids.ravel()).reshape(*ids.shape, -1)


def _pieces(walks: Array, window: int, padding: int) -> tuple[Array, Array]:
    """Each piece's centres, and the same with `window` more nodes on each side."""
    length = round_up(walks.shape[1], _PIECE)
    widths = ((0, 0), (window, window + length - walks.shape[1]))
    padded = jnp.pad(walks, widths, constant_values=padding)
    places = np.arange(0, length, _PIECE)[:, None] + np.arange(_PIECE + 2 * window)
    contexts = padded[:, places].reshape(-1, places.shape[1])
    return contexts[:, window:-window], contexts
