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


def row_adagrad(learning_rate: float | Array) -> Any:
    """Adagrad with one accumulator per row, of the mean squared gradient (Lerer et al., 2019)."""
    import optax  # Prediction needs this package and not optax, which is slow to import.

    def init(rows: Array) -> Array:
        return jnp.zeros(len(rows), rows.dtype)

    def update(gradient: Array, total: Array, params: Any = None) -> tuple[Array, Array]:
        total = total + jnp.mean(jnp.square(gradient), axis=-1)
        return gradient * (-learning_rate * jax.lax.rsqrt(total + 1e-20))[:, None], total

    return optax.GradientTransformation(init, update)


class _Linear(NamedTuple):
    """The empty state of an optimiser whose updates add up, so that repeats need no summing."""


def row_sgd(learning_rate: float | Array) -> Any:
    """The same as `optax.sgd`, and faster on rows."""
    import optax

    return optax.GradientTransformation(
        lambda rows: _Linear(), lambda gradient, state, _=None: (-learning_rate * gradient, state)
    )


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
    project: Callable[[Array], Array] | None = None,
    active: ArrayLike = True,
) -> Table:
    """Apply the gradients of rows `ids`, then `project` those rows.

    Ids past the end, and those that are not `active`, are padding.
    A repeated row's gradients are summed before the optimiser sees them. The optimiser's arrays
    that have one entry per row are gathered with the rows; the rest, such as a count, are shared.
    If the gradients came from `take_rows(table.rows, ids)`, the compiler gathers only once.
    """
    size, slots = len(table.rows), table.slots
    moving = jnp.where(active, ids, size)
    if isinstance(table.optimizer_state, _Linear) and not project:
        updates, _ = transformation.update(gradients, table.optimizer_state)
        return table._replace(rows=_at(table.rows, moving, "add", updates))
    if size <= len(ids):
        sources, places = jnp.arange(size), moving
        written = _at(jnp.zeros(size, bool), moving, "set", True)
    else:
        # Of the places that hold one row, one wins this write, and the others read it back.
        own = jnp.arange(len(ids), dtype=slots.dtype)
        slots = _at(slots, moving, "set", own)
        sources, places = ids, jnp.where(moving < size, take_rows(slots, moving), len(ids))
        written = places == own
    sums = jnp.zeros((len(sources), gradients.shape[1]), gradients.dtype)
    sums, targets = _at(sums, places, "add", gradients), jnp.where(written, sources, size)

    def per_row(array: Array) -> bool:
        return jnp.shape(array)[:1] == (size,)

    def gather(array: Array) -> Array:
        return take_rows(array, sources) if per_row(array) else array

    def scatter(array: Array, part: Array) -> Array:
        return _at(array, targets, "set", part) if per_row(array) else part

    rows, state = jax.tree.map(gather, (table.rows, table.optimizer_state))
    updates, state = transformation.update(sums, state, rows)
    moved = (project(rows + updates) if project else rows + updates, state)
    rows, state = jax.tree.map(scatter, (table.rows, table.optimizer_state), moved)
    return Table(rows, state, slots)


def _at(array: Array, ids: Array, operation: str, values: ArrayLike) -> Array:
    return getattr(array.at[ids], operation)(values, mode="drop", wrap_negative_indices=False)
