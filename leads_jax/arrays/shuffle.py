"""Shuffled batches with no sort, which on a CPU can cost as much as the epoch that it feeds."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from leads_jax.arrays.bits import random_bits

_ROUNDS = 3


def shuffled_batches(
    key: PRNGKeyArray, size: int, batch: int
) -> tuple[Int[Array, "steps batch"], Bool[Array, "steps batch"]]:
    """Deal `0..size-1` into batches, each index once; the mask is false on padding, which is 0.

    This is a Feistel network on the grid of steps and places: each round rotates every column,
    then every row, by a random amount.
    """
    steps = -(-size // batch)
    shifts = (random_bits(key, (_ROUNDS, batch + steps)) >> 2).astype(jnp.int32)
    step, place = jnp.indices((steps, batch), jnp.int32)
    for shift in shifts:
        step = jax.lax.rem(step + shift.at[place].get(mode="promise_in_bounds"), jnp.int32(steps))
        moved = place + shift.at[batch + step].get(mode="promise_in_bounds")
        place = jax.lax.rem(moved, jnp.int32(batch))
    index = step * batch + place
    return jnp.where(index < size, index, 0), index < size
