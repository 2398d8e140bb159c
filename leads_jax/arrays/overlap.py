"""Cosines between sets, from shared bits: several times as fast as a matrix product on a CPU."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, UInt8, UInt32

_WORDS_AT_ONCE = 8


def as_words(bits: UInt8[np.ndarray, "sets bytes"]) -> UInt32[np.ndarray, "sets words"]:
    """The rows of `np.packbits`, as `cosines` takes them."""
    padded = np.pad(bits, ((0, 0), (0, -bits.shape[1] % (4 * _WORDS_AT_ONCE))))
    return np.ascontiguousarray(padded).view(np.uint32)


@jax.jit
def cosines(
    first: UInt32[ArrayLike, "n words"], second: UInt32[ArrayLike, "m words"]
) -> Float[Array, "n m"]:
    """The shared members over the geometric mean of the two sizes; 0 for an empty set."""
    count, rows, columns = jax.lax.population_count, jnp.asarray(first), jnp.transpose(second)

    def add(group: Array, shared: Array) -> Array:
        # Written out, since XLA vectorises neither a sum along an axis nor a scan of these.
        words = (_WORDS_AT_ONCE * group + word for word in range(_WORDS_AT_ONCE))
        return shared + sum(count(rows[:, word, None] & columns[word]) for word in words)

    start = jnp.zeros((len(rows), columns.shape[1]), jnp.uint32)
    shared = jax.lax.fori_loop(0, len(columns) // _WORDS_AT_ONCE, add, start)
    sizes = [jnp.maximum(count(sets).astype(jnp.float32).sum(1), 1) for sets in (first, second)]
    return shared.astype(jnp.int32) * jax.lax.rsqrt(sizes[0][:, None] * sizes[1])
