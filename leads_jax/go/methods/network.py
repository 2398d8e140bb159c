"""Small networks that order rows of features, trained to pick the true row of a list."""

from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

Weights = dict[str, ArrayLike]

HIDDEN = (64, 32)
MEMBERS = 3
_PASSES = 5
_STEPS = (200, 3000)
_BATCH = 64
_RATE = 6e-3
_DECAY = 0.6


class Lists(NamedTuple):
    """Each list is a true row, then a sample of its rivals."""

    rows: Float[np.ndarray, "lists length features"]
    #: The log of the number of rows that each stands for; minus infinity leaves it out.
    offsets: Float[np.ndarray, "lists length"]


@jax.jit
def scores(weights: Weights, rows: Float[Array, "*n features"]) -> Float[Array, "*n"]:
    """The members' mean output; higher is likelier."""
    members = (jax.tree.map(lambda array, m=m: array[m], weights) for m in range(MEMBERS))
    return sum(_output(member, rows) for member in members) / MEMBERS  # type: ignore[return-value]


def _output(weights: Weights, rows: Float[Array, "*n features"]) -> Float[Array, "*n"]:
    values = rows.reshape(-1, rows.shape[-1])
    values = jnp.clip((values - weights["mean"]) / weights["scale"], -12, 12)
    for layer in range(len(HIDDEN)):
        values = jax.nn.relu(values @ weights[f"kernel{layer}"] + weights[f"bias{layer}"])
    return (values @ weights["output"]).reshape(rows.shape[:-1])


def fit(lists: Lists, seed: int) -> Weights:
    """Minimise a sampled softmax over each list. The weights have a row for each member."""
    count, _, features = lists.rows.shape
    some = lists.rows[:: max(1, count // 2000)].reshape(-1, features).astype(np.float32)
    scaling = {"mean": some.mean(axis=0), "scale": np.maximum(some.std(axis=0), 0.1)}
    steps = int(np.clip(_PASSES * count // _BATCH, *_STEPS))
    random, on_device, members = np.random.default_rng(seed), jax.device_put(lists), []
    for _ in range(MEMBERS):
        order = np.resize(random.permutation(max(count, steps * _BATCH)) % count, (steps, _BATCH))
        layers = _descend(_first_layers(features, random), scaling, on_device, order.astype("i4"))
        members.append(jax.device_get(layers) | scaling)
    return jax.tree.map(lambda *arrays: np.stack(arrays), *members)


def _first_layers(features: int, random: np.random.Generator) -> Weights:
    layers = {"output": random.normal(0, HIDDEN[-1] ** -0.5, HIDDEN[-1])}
    for layer, shape in enumerate(pairwise((features, *HIDDEN))):
        layers[f"kernel{layer}"] = random.normal(0, shape[0] ** -0.5, shape)
        layers[f"bias{layer}"] = np.zeros(shape[1])
    return {name: array.astype(np.float32) for name, array in layers.items()}


@jax.jit
def _descend(layers: Weights, scaling: Weights, lists: Lists, batches: Array) -> Weights:
    import optax  # Slow to import, and prediction does without it.

    schedule = optax.cosine_onecycle_schedule(len(batches), _RATE, pct_start=0.1)
    optimizer = optax.adamw(schedule, weight_decay=_DECAY)

    def loss(layers: Weights, batch: Array) -> Array:
        logits = _output(layers | scaling, jnp.asarray(lists.rows)[batch]) + lists.offsets[batch]
        return -jax.nn.log_softmax(logits)[:, 0].mean()

    def step(carry: tuple[Weights, optax.OptState], batch: Array) -> tuple[tuple, None]:
        layers, state = carry
        updates, state = optimizer.update(jax.grad(loss)(layers, batch), state, layers)
        return (optax.apply_updates(layers, updates), state), None

    return jax.lax.scan(step, (layers, optimizer.init(layers)), batches)[0][0]
