"""One optimisation step of every member at once."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from leads_jax.arrays.bits import random_uniform
from leads_jax.multilabel.objective import Params, Penalty, logistic_loss, logits, penalty_value
from leads_jax.multilabel.proximal import ProximalState

if TYPE_CHECKING:
    import optax

SMOOTHING = 1e-3
_DISTINCT: dict[str, Any] = {"unique_indices": True, "mode": "promise_in_bounds"}


class State(NamedTuple):
    """Every leaf has a leading axis of members."""

    params: Params
    optimizer: Any


class Batch(NamedTuple):
    """Each member's own samples."""

    x: Float[Array, "members batch features"]
    y: Array
    """(members, batch, labels), as 0/1 or ±1."""
    mask: Float[Array, "members batch"]
    """Weights of the samples; 0 for padding."""


class Info(NamedTuple):
    loss: Float[Array, " members"]
    """The mean loss of a sample in the batch, summed over labels, before the step."""


Optimizer = Callable[..., "optax.GradientTransformation"]
"""A function of the learning rate, such as `optax.adam`."""


def init(
    optimizer: "optax.GradientTransformation", members: int, features: int, frequencies: Array
) -> State:
    """Members that predict each label's frequency, which must lie strictly between 0 and 1."""
    intercepts = jnp.tile(jax.scipy.special.logit(frequencies), (members, 1))
    params = Params(jnp.zeros((*intercepts.shape, features)), intercepts)
    return State(params, jax.vmap(optimizer.init)(params))


def step(
    key: PRNGKeyArray,
    state: State,
    batch: Batch,
    *,
    optimizer: "optax.GradientTransformation",
    penalty: Penalty,
    samples: ArrayLike,
    labels: int | None = None,
) -> tuple[State, Info]:
    """Descend Eq. 4.1 divided by `samples`, the size of a member's share of the data.

    The division makes λ mean the same at any batch size. With `labels`, each member learns from
    that many labels, drawn anew. A member whose batch is all padding stays as it is.
    """
    penalty = penalty.times(1 / jnp.asarray(samples, float))
    members, _, total = batch.y.shape

    def descend(state: State, batch: Batch, penalty: Penalty, drawn: ArrayLike = 1.0) -> Any:
        real = batch.mask.sum()
        shares = batch.mask / jnp.where(real > 0, real, 1)
        extra = {"penalty": penalty} if isinstance(state.optimizer, ProximalState) else {}

        def loss(params: Params) -> tuple[Array, Array]:
            cells = logistic_loss(logits(params, batch.x), batch.y)
            fit = jnp.sum(cells * shares[:, None] * drawn)
            return fit if extra else fit + penalty_value(params.weights, penalty, SMOOTHING), fit

        grads, fit = jax.grad(loss, has_aux=True)(state.params)
        updates, moments = optimizer.update(grads, state.optimizer, state.params, **extra)
        new = State(jax.tree.map(jnp.add, state.params, updates), moments)
        return jax.tree.map(lambda a, b: jnp.where(real > 0, a, b), new, state), Info(fit)

    def descend_some(state: State, batch: Batch, drawn: Array) -> tuple[State, Info]:
        boost = total / len(drawn)
        if penalty.groups == "feature":  # This norm ties the labels together, so all must move.
            return descend(state, batch, penalty, jnp.zeros(total).at[drawn].set(boost))

        def take(leaf: Array) -> Array:
            return leaf.at[drawn].get(**_DISTINCT) if jnp.shape(leaf)[:1] == (total,) else leaf

        def put(leaf: Array, part: Array) -> Array:
            return leaf.at[drawn].set(part, **_DISTINCT) if leaf.shape != part.shape else part

        own = replace(penalty, factors=jax.tree.map(take, penalty.factors))
        part, info = descend(jax.tree.map(take, state), batch._replace(y=batch.y[:, drawn]), own)
        return jax.tree.map(put, state, part), Info(info.loss * boost)

    if labels is None or labels >= total:
        return jax.vmap(descend, (0, 0, None))(state, batch, penalty)
    drawn = jax.lax.top_k(random_uniform(key, (members, total)), labels)[1]
    return jax.vmap(descend_some)(state, batch, drawn)
