"""Prediction with an ensemble: Eq. 3.2 and the last paragraph of section 4."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from leads_jax.arrays.blocks import Matrix, dense, map_rows, on_host
from leads_jax.errors import require
from leads_jax.multilabel.objective import Params, logits

Vote = Literal["mean", "min", "max"]
_VOTES: dict[str, Callable[..., Array]] = {"mean": jnp.mean, "min": jnp.min, "max": jnp.max}


def member_logits(
    params: Params, x: Float[ArrayLike, "n features"]
) -> Float[Array, "members n labels"]:
    return jax.vmap(logits, (0, None))(params, x)


def member_probabilities(
    params: Params, x: Float[ArrayLike, "n features"]
) -> Float[Array, "members n labels"]:
    return jax.nn.sigmoid(member_logits(params, x))


def vote(
    probabilities: Float[ArrayLike, "members n labels"], rule: Vote = "mean"
) -> Float[Array, "n labels"]:
    """Join the members. "mean" is Eq. 3.2; "min" needs every member, as section 4 does."""
    require(rule in _VOTES, f"the vote must be one of {', '.join(_VOTES)}, not {rule!r}")
    return _VOTES[rule](probabilities, axis=0)


def call(probabilities: ArrayLike, threshold: ArrayLike = 0.5) -> Bool[Array, "..."]:
    """The labels whose probability reaches the threshold ξ, which may differ by label."""
    return jnp.greater_equal(probabilities, threshold)


def predict(params: Params, x: Matrix, rule: Vote = "mean") -> Float[np.ndarray, "n labels"]:
    """Voted probabilities for dense or sparse rows, in bounded memory."""
    features = params.weights.shape[-1]
    require(x.shape[1] == features, f"x has {x.shape[1]} features and the model {features}")
    if not x.shape[0]:
        return np.zeros((0, params.intercepts.shape[-1]), np.float32)
    params, hosted = jax.device_put(params), on_host(x)
    return map_rows(lambda rows: _voted(params, dense(hosted[rows]), rule), x.shape[0])


@partial(jax.jit, static_argnames="rule")
def _voted(params: Params, x: Array, rule: Vote) -> Array:
    return vote(member_probabilities(params, x), rule)
