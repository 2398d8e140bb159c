"""An optax transformation whose fixed points are the minimisers of Eq. 4.1."""

from typing import TYPE_CHECKING, Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from leads_jax.multilabel.objective import Params, Penalty

if TYPE_CHECKING:
    import optax

_FORGETTING = 0.03
_FEATURE_FLOOR = 0.7  # Keeps a rare feature's step near a common one's.
_GROWTH_LIMIT = 2.0  # Steps stop growing once a weight is this large.
_LABELS_SAMPLED = 128
_TINY = 1e-12


class ProximalState(NamedTuple):
    """It marks an optimiser that applies the penalty itself, from `update(..., penalty=)`."""

    steps: Array
    by_label: Float[Array, "labels 1"]
    by_feature: Float[Array, "1 features"]
    intercepts: Float[Array, " labels"]


def shrink(target: Array, steps: Array, least: Array, penalty: Penalty, current: Array) -> Array:
    """The penalty's proximal map at `target`, with a step size for each weight.

    With unequal steps a group's new norm has no closed form. It is taken as the larger of a
    lower bound, exact for equal steps, and the norm of the `current` weights, exact at a fixed
    point. The test for a zero group is always exact. `least` is, for each group, a lower bound
    on its steps times their squared factors.
    """
    factors = penalty.scale
    reach = steps * factors * penalty.l1
    target = target - jnp.clip(target, -reach, reach)
    metric = steps * factors**2
    if not penalty.groups:
        return target / (1 + metric * penalty.ridge)

    def norm(values: Array) -> Array:
        return jnp.sqrt(jnp.sum(jnp.square(values), penalty.axis, keepdims=True) + _TINY**2)

    excess = norm(target / (steps * factors)) - penalty.l21
    new = jnp.maximum(excess * least / (1 + least * penalty.ridge), norm(current * factors))
    return jnp.where(excess > 0, target / (1 + metric * (penalty.ridge + penalty.l21 / new)), 0)


def proximal(
    learning_rate: ArrayLike, growth: ArrayLike = 0.0
) -> "optax.GradientTransformationExtraArgs":
    """Preconditioned proximal gradient descent on `Params`, with exact zeros.

    The gradient's second moment is kept per label and per feature, not per weight, so that a
    step touches one matrix. A weight's step is multiplied by `1 + growth·|w|`: the few weights
    that matter get large within an epoch while the rest stay quiet. A weight with a penalty
    factor f steps 1/f times faster.
    """
    import optax  # Slow to import, and prediction does without it.

    rate = jnp.asarray(learning_rate)

    def init(params: Any) -> ProximalState:
        labels, features = params.weights.shape
        return ProximalState(
            jnp.zeros(()), jnp.zeros((labels, 1)), jnp.zeros((1, features)), jnp.zeros(labels)
        )

    def update(
        grads: Any, state: Any, params: Any = None, *, penalty: Penalty | None = None, **_: Any
    ) -> tuple[Params, ProximalState]:
        penalty = penalty or Penalty(groups=None)
        count = state.steps + 1
        share = jnp.maximum(1 / count, _FORGETTING)

        def track(old: Array, new: Array) -> Array:
            return old + share * (new - old)

        # The step is bound by memory, and a share of the labels tells a feature's scale as well.
        some = grads.weights[:: 1 + len(grads.weights) // _LABELS_SAMPLED]
        by_label = track(state.by_label, jnp.square(grads.weights).mean(1, keepdims=True))
        by_feature = track(state.by_feature, jnp.square(some).mean(0, keepdims=True))
        by_intercept = track(state.intercepts, jnp.square(grads.intercepts))

        # A label not yet drawn has no scale of its own; the mean keeps its step finite.
        label_scale = jnp.sqrt(by_label + 1e-6 * by_label.mean() + _TINY**2)
        feature_scale = jnp.sqrt(by_feature / (by_feature.mean() + _TINY**2) + _TINY)
        size = jnp.minimum(jnp.abs(params.weights), _GROWTH_LIMIT)
        rows, columns = rate / label_scale, 1 / (feature_scale + _FEATURE_FLOOR)
        steps = rows * columns * (1 / penalty.scale + growth * size)
        least = rows * columns.min() if penalty.groups == "label" else rows.min() * columns
        least = least * jnp.min(penalty.scale)
        target = params.weights - steps * grads.weights
        weights = shrink(target, steps, least, penalty, params.weights)

        intercept_scale = jnp.sqrt(by_intercept + by_label[:, 0] + _TINY**2)
        intercepts = -rate * (1 + growth / 10) * grads.intercepts / intercept_scale
        new_state = ProximalState(count, by_label, by_feature, by_intercept)
        return Params(weights - params.weights, intercepts), new_state

    return optax.GradientTransformationExtraArgs(init, update)
