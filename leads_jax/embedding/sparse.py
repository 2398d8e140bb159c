"""Optax on the rows of a table that a batch touches, so that a step's cost follows the batch.

Updates are lazy: other rows, and their optimiser state, stand still. That equals the dense update
for SGD and Adagrad, and not for momentum, Adam or weight decay.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

if TYPE_CHECKING:
    import optax

#: An optax optimiser as a function of the learning rate, such as `optax.adam`.
Optimizer = Callable[[Any], "optax.GradientTransformation"]


class Table(NamedTuple):
    """Embedding rows in training."""

    rows: Float[Array, "rows dim"]
    optimizer_state: Any
    #: Scratch space for finding a batch's repeated rows without sorting it.
    slots: Int[Array, " rows"]


def row_adagrad(learning_rate: ArrayLike) -> Any:
    """Adagrad with one accumulator per row, of the mean squared gradient (Lerer et al., 2019)."""
    import optax  # Prediction needs this package and not optax, which is slow to import.

    def init(rows: Array) -> Array:
        return jnp.zeros(len(rows), rows.dtype)

    def update(gradient: Array, total: Array, params: Any = None) -> tuple[Array, Array]:
        total = total + jnp.mean(jnp.square(gradient), axis=-1)
        return gradient * (-learning_rate * jax.lax.rsqrt(total + 1e-20))[:, None], total

    return optax.GradientTransformation(init, update)


def init_table(rows: Float[Array, "rows dim"], transformation: Any) -> Table:
    """Wrap `rows` for training with an optax `transformation`."""
    return Table(rows, transformation.init(rows), jnp.zeros(len(rows), jnp.int32))


def take_rows(array: Array, ids: Array) -> Array:
    """`array[ids]` for ids that are not negative; one past the end reads the last row."""
    return array.at[ids].get(mode="clip", wrap_negative_indices=False)


def update_rows(
    table: Table,
    ids: Int[Array, " n"],
    gradients: Float[Array, "n dim"],
    transformation: Any,
    project: Callable[[Array], Array] = lambda rows: rows,
) -> Table:
    """Apply the gradients of rows `ids`, then `project` those rows. Ids past the end are padding.

    A repeated row's gradients are summed before the optimiser sees them. The optimiser's arrays
    that have one entry per row are gathered with the rows; the rest, such as a count, are shared.
    """
    size = len(table.rows)
    ids, gradients, slots = _sum_repeats(ids, gradients, table.slots)

    def per_row(array: Array) -> bool:
        return jnp.shape(array)[:1] == (size,)

    def gather(array: Array) -> Array:
        return take_rows(array, ids) if per_row(array) else array

    def scatter(array: Array, part: Array) -> Array:
        return _at(array, ids, "set", part) if per_row(array) else part

    rows, state = jax.tree.map(gather, (table.rows, table.optimizer_state))
    updates, state = transformation.update(gradients, state, rows)
    moved = (project(rows + updates), state)
    return Table(*jax.tree.map(scatter, (table.rows, table.optimizer_state), moved), slots)


def _sum_repeats(ids: Array, gradients: Array, slots: Array) -> tuple[Array, Array, Array]:
    """Each id once with the sum of its gradients; places left over get an id past the end."""
    size = len(slots)
    if size <= len(ids):
        places, length = ids, size
    else:
        # One of a row's places wins the write, and the others read it back.
        slots = _at(slots, ids, "set", jnp.arange(len(ids), dtype=slots.dtype))
        places, length = jnp.where(ids < size, take_rows(slots, ids), len(ids)), len(ids)
    unique = _at(jnp.full(length, size, ids.dtype), places, "set", ids)
    sums = _at(jnp.zeros((length, gradients.shape[1]), gradients.dtype), places, "add", gradients)
    return unique, sums, slots


def _at(array: Array, ids: Array, operation: str, values: Array) -> Array:
    return getattr(array.at[ids], operation)(values, mode="drop", wrap_negative_indices=False)
