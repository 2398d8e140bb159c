"""Fixed shapes for ragged data, so that a program compiles once."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool


def round_up(size: int, multiple: int) -> int:
    """The least multiple of `multiple` that is at least `size`."""
    return -(-size // multiple) * multiple


def even_chunk(size: int, most: int) -> int:
    """The chunk length, at most `most`, that covers `size` rows with the least padding."""
    chunks = max(1, -(-size // most))
    return max(1, -(-size // chunks))


def pad_rows(array: ArrayLike, rows: int, fill: float = 0) -> Array:
    """Extend the first axis to `rows` with `fill`."""
    array = jnp.asarray(array)
    widths = [(0, rows - len(array))] + [(0, 0)] * (array.ndim - 1)
    return jnp.pad(array, widths, constant_values=fill)


def into_batches(array: ArrayLike, size: int) -> tuple[Array, Bool[Array, "batches size"]]:
    """Split the first axis into batches of `size`; the mask is false on the zero padding."""
    array = jnp.asarray(array)
    rows = round_up(len(array), size)
    mask = jnp.arange(rows) < len(array)
    batches = pad_rows(array, rows).reshape(rows // size, size, *array.shape[1:])
    return batches, mask.reshape(rows // size, size)
