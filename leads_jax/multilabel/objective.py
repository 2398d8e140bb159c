"""One member of the ensemble and what it minimises: Eq. 3.2 and Eq. 4.1 of the leADS paper."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

Groups = Literal["label", "feature"]


class Params(NamedTuple):
    """A logistic model per label (Θ). An ensemble adds a leading axis of members."""

    weights: Float[Array, "*members labels features"]
    intercepts: Float[Array, "*members labels"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Penalty:
    """`l21 Σ‖group‖₂ + l1 Σ|w| + ridge Σw²/2`, on the weights times `factors`.

    Intercepts are free. Everything but `groups` is traced.
    """

    l21: ArrayLike = 0.0
    """λ."""
    l1: ArrayLike = 0.0
    ridge: ArrayLike = 0.0
    factors: ArrayLike | None = None
    """Positive, of shape (labels, features). None is all ones."""
    groups: Groups | None = field(default="label", metadata={"static": True})
    """One norm per label, as in Eq. 4.1, or per feature, as in its text. None omits the term."""

    @property
    def axis(self) -> int:
        """The axis of the weights that a group's norm runs along."""
        return -1 if self.groups == "label" else -2

    @property
    def scale(self) -> Array | float:
        return 1.0 if self.factors is None else jnp.asarray(self.factors)

    def times(self, scale: ArrayLike) -> "Penalty":
        l21, l1, ridge = (jnp.multiply(v, scale) for v in (self.l21, self.l1, self.ridge))
        return Penalty(l21, l1, ridge, self.factors, self.groups)


def logits(params: Params, x: Float[ArrayLike, "n features"]) -> Float[Array, "n labels"]:
    """Θᵀx plus the intercept, for all labels in one matrix product."""
    return jnp.matmul(params.weights, jnp.transpose(x)).T + params.intercepts


def logistic_loss(logits: ArrayLike, y: ArrayLike) -> Array:
    """log(1 + exp(−y z)), cell by cell. Labels may be 0/1 or ±1."""
    return jax.nn.softplus(jnp.where(jnp.greater(y, 0), -1, 1) * logits)


def l21_norm(weights: ArrayLike, axis: int = -1, smoothing: float = 0.0) -> Array:
    """The sum of the Euclidean norms along `axis`. Its gradient at a zero group is zero."""
    return jnp.sum(_smooth_root(jnp.sum(jnp.square(weights), axis), smoothing))


def penalty_value(weights: Array, penalty: Penalty, smoothing: float = 0.0) -> Array:
    """The penalty; `smoothing` rounds off its corners for optimisers that need a gradient."""
    scaled = weights * penalty.scale
    squares = jnp.square(scaled)
    value = penalty.l1 * _smooth_root(squares, smoothing).sum() + penalty.ridge * squares.sum() / 2
    if penalty.groups:
        value += penalty.l21 * l21_norm(scaled, penalty.axis, smoothing)
    return value


def objective(
    params: Params,
    x: Float[ArrayLike, "n features"],
    y: ArrayLike,
    penalty: Penalty,
    mask: ArrayLike = 1.0,
) -> Float[Array, ""]:
    """Eq. 4.1: the loss summed over samples and labels, plus the penalty.

    `mask` weights the cells, broadcast against (samples, labels); padding has 0.
    """
    loss = jnp.sum(mask * logistic_loss(logits(params, x), y))
    return loss + penalty_value(params.weights, penalty)


def _smooth_root(squares: Array, smoothing: float) -> Array:
    squares = squares + smoothing**2
    positive = squares > 0
    return jnp.where(positive, jnp.sqrt(jnp.where(positive, squares, 1)), 0) - smoothing
