"""A small network, shared by all pathways, that scores a sample and pathway from a few numbers."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from leads_jax.arrays.padding import round_up
from leads_jax.errors import DivergedError
from leads_jax.multilabel.objective import logistic_loss

_BATCH, _CHUNK = 1024, 4096
_LEARNING_RATE = 0.01


class Network(NamedTuple):
    """Each layer's last column is its bias.

    The first features may be other models' logits. The last layer then has a row for each of
    them, which gives its weight in the result, and a last row that is added.
    """

    first: Array
    second: Array
    last: Array


class Cells(NamedTuple):
    """Training examples."""

    features: np.ndarray
    """(cells, features)."""
    truth: np.ndarray
    weights: np.ndarray


def probabilities(
    network: Network, features: Sequence[np.ndarray], wanted: np.ndarray | None = None
) -> np.ndarray:
    """The probability of each cell, or 0 where not `wanted`. The features broadcast together."""
    shape = np.broadcast_shapes(*(feature.shape for feature in features))
    cells = slice(None) if wanted is None else np.flatnonzero(wanted)
    count = math.prod(shape) if wanted is None else int(wanted.sum())
    # Few lengths, so that few programs are compiled.
    chunks = round_up(count // _CHUNK + 1, 1 << max((count // _CHUNK).bit_length() - 2, 0))
    table = np.zeros((len(features), chunks * _CHUNK), np.float32)
    for row, feature in zip(table, features, strict=True):
        row[:count] = np.broadcast_to(feature, shape).ravel()[cells]
    result = np.zeros(shape, np.float32)
    result.ravel()[cells] = np.asarray(_in_chunks(network, table))[:count]
    return result


def draw_cells(
    rng: np.random.Generator, features: Sequence[np.ndarray], truth: np.ndarray, chance: np.ndarray
) -> Cells:
    """Keep each cell with its `chance`, weighted so that the loss is unbiased."""
    kept = np.flatnonzero(rng.random(truth.shape, np.float32) < chance)
    columns = [np.broadcast_to(feature, truth.shape).ravel()[kept] for feature in features]
    weights = 1 / np.minimum(chance.ravel()[kept], 1)
    return Cells(np.stack(columns, 1, dtype=np.float32), truth.ravel()[kept], weights)


def fit_network(
    rng: np.random.Generator,
    parts: Sequence[Cells],
    experts: int,
    width: int,
    steps: int,
    decay: float,
) -> Network:
    """Minimise the weighted logistic loss. The first `experts` features are logits."""
    features, truth, weights = (
        np.concatenate(p, dtype=np.float32) for p in zip(*parts, strict=True)
    )
    some = features[:: 1 + len(features) // 20_000]
    spread = some.std(0)
    # A feature that never varies gets no weight, so that it cannot matter later.
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.05), 0)
    standard = np.block([[np.diag(scale), -(some.mean(0) * scale)[:, None]], [0 * scale, 1]])

    def layer(inputs: int) -> np.ndarray:
        return rng.normal(0, inputs**-0.5, (width, inputs + 1)).astype(np.float32)

    last = np.zeros((experts + 1, width + 1), np.float32)
    last[:experts, -1] = 1 / max(experts, 1)
    start = Network(layer(len(scale)), layer(width), last)  # type: ignore[arg-type]
    table = np.column_stack([features, truth, weights / weights.mean()])
    order = np.resize(rng.permutation(len(table)), (min(steps, -(-len(table) // _BATCH)), _BATCH))
    batches = table[order].swapaxes(1, 2)
    network = jax.device_get(_descend(start, standard.astype(np.float32), batches, decay, steps))
    if not all(np.isfinite(part).all() for part in network):
        raise DivergedError("training diverged; check the counts for extreme values")
    return network


def _logits(network: Network, features: Array) -> Array:
    """`features` is (features, cells)."""

    def affine(layer: Array, inputs: Array) -> Array:
        return layer[:, :-1] @ inputs + layer[:, -1:]

    hidden = jax.nn.relu(affine(network.second, jax.nn.relu(affine(network.first, features))))
    *gates, offset = affine(network.last, hidden)
    return sum((gate * features[at] for at, gate in enumerate(gates)), offset)


@jax.jit
def _in_chunks(network: Network, features: Array) -> Array:
    """A chunk's hidden layers stay in the processor's cache."""

    def chunk(start: Array) -> Array:
        return _logits(network, jax.lax.dynamic_slice_in_dim(features, start, _CHUNK, 1))

    return jax.nn.sigmoid(jax.lax.map(chunk, jnp.arange(0, features.shape[1], _CHUNK))).ravel()


@partial(jax.jit, static_argnames="steps")
def _descend(start: Network, standard: Array, batches: Array, decay: float, steps: int) -> Network:
    import optax  # Slow to import, and prediction does without it.

    optimizer = optax.adamw(
        optax.cosine_decay_schedule(_LEARNING_RATE, steps), b2=0.99, weight_decay=decay
    )

    def on_plain_features(network: Network) -> Network:
        return network._replace(first=network.first @ standard)

    def loss(network: Network, batch: Array) -> Array:
        scores = _logits(on_plain_features(network), batch[:-2])
        return jnp.mean(batch[-1] * logistic_loss(scores, batch[-2]))

    def step(index: Array, carry: tuple) -> tuple:
        network, moments = carry
        grads = jax.grad(loss)(network, batches[index % len(batches)])
        updates, moments = optimizer.update(grads, moments, network)
        return optax.apply_updates(network, updates), moments

    return on_plain_features(jax.lax.fori_loop(0, steps, step, (start, optimizer.init(start)))[0])
