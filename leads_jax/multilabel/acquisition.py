"""How much each sample is worth keeping: section 3.2. Higher scores are kept first."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.scipy.special import entr
from jaxtyping import Array, ArrayLike, Bool, Float

Probabilities = Float[ArrayLike, "members n labels"]
Scores = Float[Array, " n"]


def entropy(probabilities: Probabilities, bernoulli: bool = False) -> Scores:
    """Eq. 3.3, −Σ p log p of the mean prediction. `bernoulli` adds the term for 1 − p."""
    return _entropy(jnp.mean(probabilities, 0), bernoulli)


def mutual_information(probabilities: Probabilities, bernoulli: bool = False) -> Scores:
    """Eq. 3.4: the entropy of the mean prediction less the members' mean entropy."""
    return entropy(probabilities, bernoulli) - _entropy(probabilities, bernoulli).mean(0)


def variation_ratios(probabilities: Probabilities, k: ArrayLike) -> Scores:
    """Eq. 3.5. V is the k labels that most members rank in their top k.

    Labels of equal probability rank in the order of their columns.
    """
    members, _, labels = jnp.shape(probabilities)
    k = jnp.minimum(k, labels)
    votes = jnp.sum(top_labels(probabilities, k), 0, dtype=jnp.float32)
    # The k largest tallies sum to this, since each is the number of levels that it reaches.
    reaching = jnp.sum(votes >= jnp.arange(1, members + 1)[:, None, None], -1, dtype=jnp.float32)
    return 1 - jnp.minimum(reaching, k).sum(0) / (k * members)


def propensities(positives: ArrayLike) -> Array:
    """Eq. 3.6's ps, from each label's number of positive training samples."""
    return 1 / (1 + 1 / (jnp.asarray(positives) + 1))


def psp_at_k(
    probabilities: Probabilities, y: ArrayLike, positives: ArrayLike, k: ArrayLike
) -> Scores:
    """Propensity-scored precision of the mean prediction's top k labels."""
    gains = jnp.greater(y, 0) / propensities(positives)
    k = jnp.minimum(k, gains.shape[-1])
    return jnp.sum(gains * top_labels(jnp.mean(probabilities, 0), k), -1) / k


def normalise(scores: ArrayLike) -> Array:
    """Eq. 3.6's Norm: min-max over the whole pool. An all-equal pool gives zeros."""
    span = jnp.ptp(jnp.asarray(scores))
    return (scores - jnp.min(scores)) / jnp.where(span > 0, span, 1)


def npsp(probabilities: Probabilities, y: ArrayLike, positives: ArrayLike, k: ArrayLike) -> Scores:
    """Eq. 3.6, for a whole pool."""
    return 1 - normalise(psp_at_k(probabilities, y, positives, k))


def rarity(probabilities: Probabilities, y: ArrayLike, positives: ArrayLike) -> Scores:
    """How rare a sample's labels are on average; one that the model misses counts for more."""
    has = jnp.greater(y, 0)
    worth = (1.3 - jnp.mean(probabilities, 0)) / (jnp.asarray(positives) + 1.0) ** 1.5
    return jnp.sum(has * worth, -1) / jnp.maximum(has.sum(-1), 1)


def _entropy(p: ArrayLike, bernoulli: bool) -> Array:
    p = jnp.asarray(p)
    return jnp.sum(entr(p) + entr(1 - p) if bernoulli else entr(p), -1)


def top_labels(probabilities: ArrayLike, k: ArrayLike) -> Bool[Array, "... labels"]:
    """Marks the k likeliest labels of each row; of equal ones, the first.

    The cut is found a bit at a time, by counting, which is faster on a CPU than `top_k`.
    """
    # Floats from 0 to 1 are ordered as their 30 lowest bits are.
    bits = jax.lax.bitcast_convert_type(jnp.asarray(probabilities, jnp.float32), jnp.int32)
    labels = bits.shape[-1]
    places = jnp.arange(labels - 1, -1, -1, dtype=jnp.int32)

    def highest(marks: Callable[[Array], Array], width: int) -> Array:
        """The highest cut of `width` bits at which k labels are still marked."""

        def refine(index: Array, cut: Array) -> Array:
            trial = cut | (1 << (width - 1 - index)).astype(jnp.int32)
            enough = jnp.sum(marks(trial), -1, keepdims=True, dtype=jnp.float32) >= k
            return jnp.where(enough, trial, cut)

        return jax.lax.fori_loop(0, width, refine, jnp.zeros_like(bits[..., :1]))

    value = highest(lambda cut: bits >= cut, 30)
    order = jnp.where(bits == value, places, jnp.where(bits > value, labels, -1))
    return order >= highest(lambda cut: order >= cut, labels.bit_length())
