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
from leads_jax.multilabel.metrics import scores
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
    probabilities: Float[ArrayLike, "members n labels"],
    rule: Vote = "mean",
    weights: Float[ArrayLike, "members labels"] | None = None,
) -> Float[Array, "n labels"]:
    """Join the members. "mean" is Eq. 3.2; "min" needs every member, as section 4 does.

    The mean may be weighted, as by `skill`.
    """
    require(rule in _VOTES, f"the vote must be one of {', '.join(_VOTES)}, not {rule!r}")
    if weights is None:
        return _VOTES[rule](probabilities, axis=0)
    require(rule == "mean", "only the mean vote can be weighted")
    return jnp.sum(probabilities * jnp.expand_dims(weights, 1), 0) / jnp.sum(weights, 0)


@jax.jit
def skill(params: Params, x: ArrayLike, y: ArrayLike) -> Float[Array, "members labels"]:
    """Weights for `vote` that grow steeply with each member's F1 on each label."""
    f1 = jax.vmap(lambda calls: scores(y, calls, 0).f1)(member_logits(params, x) >= 0)
    return (f1 + 0.01) ** 4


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
