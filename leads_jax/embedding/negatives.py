"""Negative samples of the right type of entity."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Int, UInt32

from leads_jax.embedding.sparse import take_rows
from leads_jax.errors import require


class Pools(NamedTuple):
    """For each entity, the stretch of `members` from which its replacements are drawn."""

    members: Int[ArrayLike, " tickets"]
    start: Int[ArrayLike, " entities"]
    size: Int[ArrayLike, " entities"]


def make_pools(types: ArrayLike, tickets: ArrayLike = 1) -> Pools:
    """One pool per value of `types`; an entity is drawn in proportion to its whole `tickets`."""
    require(np.ndim(types) == 1, "types must have one value per entity")
    _, kinds = np.unique(np.asarray(types), return_inverse=True)
    counts = np.broadcast_to(np.asarray(tickets), kinds.shape)
    require(counts.dtype.kind in "biu" and (counts >= 0).all(), "tickets must be whole, 0 or more")
    sizes = np.bincount(kinds, counts).astype(np.int32)
    require(sizes.all(), "every type needs an entity with a ticket")
    order = np.argsort(kinds, kind="stable").astype(np.int32)
    starts = np.cumsum(sizes, dtype=np.int32) - sizes
    return Pools(np.repeat(order, counts[order]), starts[kinds], sizes[kinds])


def draw_like(
    bits: UInt32[Array, "*shape"], entities: Int[Array, "*#shape"], pools: Pools
) -> Int[Array, "*shape"]:
    """Turn random bits into entities of the same types as `entities`."""
    members, start, size = (jnp.asarray(array) for array in pools)
    offset = bits % take_rows(size, entities).astype(jnp.uint32)
    return take_rows(members, take_rows(start, entities) + offset.astype(jnp.int32))


def same_type(pools: Pools, first: Array, second: Array) -> Array:
    """Whether the entities share a pool, with broadcasting."""
    start = jnp.asarray(pools.start)
    return take_rows(start, first) == take_rows(start, second)
