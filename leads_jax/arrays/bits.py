"""Random bits for sampling inside a training step.

On a CPU each `jax.random` draw is a loop of its own, which adds about 0.2 s to compilation and
took a sixth of a TransE step. A keyed hash of a counter fuses into whatever uses it.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray, UInt32


def random_bits(key: PRNGKeyArray, shape: tuple[int, ...]) -> UInt32[Array, "..."]:
    """Uniform 32-bit words. More rows leave the first unchanged."""
    bits = jax.lax.iota(np.uint32, math.prod(shape)).reshape(shape)
    for word in jax.random.key_data(key):
        # MurmurHash3's finaliser.
        bits = bits ^ word
        bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
        bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
        bits = (bits ^ (bits >> 16)) + np.uint32(0x9E3779B9)
    return bits


def random_uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    """`random_bits` as float32 in [0, 1)."""
    return (random_bits(key, shape) >> 8).astype(jnp.int32).astype(jnp.float32) * 2.0**-24
