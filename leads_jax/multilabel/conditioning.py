"""A change of variables that makes training fast, and that is undone in the fitted model."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from leads_jax.multilabel.objective import Params

_SPREAD = 1.5  # The standard deviation that a damped direction is cut down to.


class Conditioning(NamedTuple):
    """Maps x to (x − mean)(I − DᵀD), where the rows of D are `directions`."""

    mean: Float[Array, " features"]
    directions: Float[Array, "damped features"]


def find_conditioning(rng: np.random.Generator, sample: np.ndarray, damped: int) -> Conditioning:
    """Centre the features and damp their `damped` leading principal directions.

    Related samples share hundreds of features, and these directions would otherwise cap the step
    size. Centring alone leaves the optimum of Eq. 4.1 where it is; damping also makes the penalty
    heavier along those directions.
    """
    mean = sample.mean(0)
    directions = np.zeros((damped, len(mean)), np.float32)
    if damped:
        centred = sample - mean
        basis = rng.standard_normal((len(mean), 2 * damped), np.float32)
        for _ in range(3):
            basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
        _, singular, rotation = np.linalg.svd(centred @ basis, full_matrices=False)
        spread = np.maximum(singular[:damped] / np.sqrt(len(sample)), _SPREAD)
        cut = np.sqrt(1 - _SPREAD / spread)
        directions[: len(cut)] = cut[:, None] * (rotation[:damped] @ basis.T)
    return Conditioning(mean, directions)  # type: ignore[arg-type]


def condition(conditioning: Conditioning, x: Array) -> Array:
    return _damp(conditioning, x - conditioning.mean)


def fold(conditioning: Conditioning, params: Params) -> Params:
    """The model of plain x that equals `params` on conditioned x."""
    weights = _damp(conditioning, params.weights)
    # A sum, not a matrix-vector product: jax 0.10.2 can miscompile those under vmap.
    return Params(weights, params.intercepts - jnp.sum(weights * conditioning.mean, -1))


def _damp(conditioning: Conditioning, rows: Array) -> Array:
    directions = conditioning.directions
    return rows - (rows @ directions.T) @ directions if len(directions) else rows
