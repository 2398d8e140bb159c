"""A small classifier of rows of features, whose output is a log-odds."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

Weights = dict[str, ArrayLike]

HIDDEN = (64, 32)
STEPS = 2000
BATCH = 512
_RATE = 6e-3
_DECAY = 0.1


@jax.jit
def log_odds(weights: Weights, rows: Float[Array, "*n features"]) -> Float[Array, "*n"]:
    values = jnp.clip((rows - weights["mean"]) / weights["scale"], -8, 8)
    for layer in range(len(HIDDEN) + 1):
        values = values if layer == 0 else jax.nn.relu(values)
        values = values @ weights[f"kernel{layer}"] + weights[f"bias{layer}"]
    return values[..., 0]


def fit(
    rows: Float[np.ndarray, "n features"],
    labels: Bool[np.ndarray, " n"],
    kept: Float[np.ndarray, " n"],
    seed: int,
) -> Weights:
    """Logistic regression on a sample in which each row, if negative, had the chance `kept`.

    Sampling raises the odds by 1 / kept. That is added in training and left out afterwards, so
    the result is calibrated for all rows and not only for the sample.
    """
    random = np.random.default_rng(seed)
    layers = {}
    for layer, shape in enumerate(itertools.pairwise((rows.shape[1], *HIDDEN, 1))):
        layers[f"kernel{layer}"] = random.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        layers[f"bias{layer}"] = np.zeros(shape[1], np.float32)
    layers[f"bias{len(HIDDEN)}"] += np.log(labels.sum() / (1 / kept).sum())
    scaling = {"mean": rows.mean(axis=0), "scale": np.maximum(rows.std(axis=0), 0.1)}
    passes = -(-STEPS * BATCH // len(rows))
    order = np.concatenate([random.permutation(len(rows)) for _ in range(passes)])
    batches = order[: STEPS * BATCH].reshape(STEPS, BATCH).astype(np.int32)
    layers = _descend(layers, scaling, rows, labels, -np.log(kept), batches)
    return jax.device_get(layers) | scaling


@jax.jit
def _descend(
    layers: Weights, scaling: Weights, rows: Array, labels: Array, offsets: Array, batches: Array
) -> Weights:
    import optax  # Slow to import, and prediction does without it.

    schedule = optax.cosine_onecycle_schedule(len(batches), _RATE, pct_start=0.1)
    kernels = {name: name.startswith("kernel") for name in layers}
    optimizer = optax.adamw(schedule, weight_decay=_DECAY, mask=kernels)

    def loss(layers: Weights, batch: Array) -> Array:
        logits = log_odds(layers | scaling, rows[batch]) + offsets[batch]
        return optax.sigmoid_binary_cross_entropy(logits, labels[batch]).mean()

    def step(carry: tuple[Weights, optax.OptState], batch: Array) -> tuple[tuple, None]:
        layers, state = carry
        updates, state = optimizer.update(jax.grad(loss)(layers, batch), state, layers)
        return (optax.apply_updates(layers, updates), state), None

    return jax.lax.scan(step, (layers, optimizer.init(layers)), batches)[0][0]
