"""A small classifier of rows of features, whose output is a log-odds."""

from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float
from scipy.special import expit

Weights = dict[str, ArrayLike]

HIDDEN = (64, 32)
STEPS = 2000
BATCH = 512
_RATE = 6e-3
_DECAY = 0.1
# Calibration is linear between these log-odds. Chances under the first are all alike.
_KNOTS = np.array([-25, -5, -3, 25], np.float32)


class Sample(NamedTuple):
    """Rows of features. Every true row is here; a false one had the chance `kept` to be."""

    rows: Float[np.ndarray, "n features"]
    labels: Bool[np.ndarray, " n"]
    kept: Float[np.ndarray, " n"]


@jax.jit
def log_odds(weights: Weights, rows: Float[Array, "*n features"]) -> Float[Array, "*n"]:
    values = jnp.clip((rows - weights["mean"]) / weights["scale"], -8, 8)
    for layer in range(len(HIDDEN) + 1):
        values = values if layer == 0 else jax.nn.relu(values)
        values = values @ weights[f"kernel{layer}"] + weights[f"bias{layer}"]
    return values[..., 0]


def fit(sample: Sample, seed: int) -> Weights:
    """Minimise the logistic loss.

    Sampling raises the odds by 1 / kept. That is added in training and left out afterwards, so
    the result holds for all rows and not only for the sample.
    """
    rows, labels, kept = sample
    random = np.random.default_rng(seed)
    layers = {}
    for layer, shape in enumerate(pairwise((rows.shape[1], *HIDDEN, 1))):
        layers[f"kernel{layer}"] = random.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        layers[f"bias{layer}"] = np.zeros(shape[1], np.float32)
    layers[f"bias{len(HIDDEN)}"] += np.log(labels.sum() / (1 / kept).sum())
    scaling = {"mean": rows.mean(axis=0), "scale": np.maximum(rows.std(axis=0), 0.1)}
    passes = -(-STEPS * BATCH // len(rows))
    order = np.concatenate([random.permutation(len(rows)) for _ in range(passes)])
    batches = order[: STEPS * BATCH].reshape(STEPS, BATCH).astype(np.int32)
    layers = _descend(layers, scaling, rows, labels, -np.log(kept), batches)
    return jax.device_get(layers) | scaling


def calibrate(weights: Weights, sample: Sample) -> np.ndarray:
    """The rising curve of log-odds that best fits a sample that `weights` has not seen."""
    from scipy.optimize import minimize

    given, start = np.asarray(log_odds(weights, sample.rows), float), _KNOTS[1]
    ramps = [np.clip(given, *ends) - np.clip(start, *ends) for ends in pairwise(_KNOTS)]
    design, offsets = np.stack([np.ones_like(given), *ramps], axis=1), start - np.log(sample.kept)
    unchanged = np.array([0.0] + [1] * len(ramps))

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits, change = design @ values + offsets, values - unchanged
        fit = np.sum(np.logaddexp(0, logits) - logits * sample.labels)
        return fit + change @ change, (expit(logits) - sample.labels) @ design + 2 * change

    bounds = [(-3, 3)] + [(0.1, 1.2)] * len(ramps)
    shift, *slopes = minimize(loss, unchanged, jac=True, bounds=bounds).x
    heights = np.append(0, np.cumsum(slopes * np.diff(_KNOTS)))
    return (heights - heights[1] + start + shift).astype(np.float32)


def chances(odds: ArrayLike, curve: np.ndarray) -> np.ndarray:
    """The calibrated chances of log-odds, from 1e-12 to just under one."""
    return expit(np.interp(np.asarray(odds), _KNOTS, curve).clip(-27, 15))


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
