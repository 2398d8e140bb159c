"""The few operations on sparse gene and term matrices that scipy lacks."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, diags_array

from leads_jax.arrays.sweep import overlapped

#: Genes scored at once: a block of their scores stays in the processor's cache.
BLOCK = 128
_THREADS = min(os.cpu_count() or 1, 4)

Result = TypeVar("Result")


def incidence(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> csr_array:
    """A float32 matrix with a one at each (row, column), however often the pair is given."""
    rows, columns = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return binary(csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape))


def binary(matrix: csr_array) -> csr_array:
    """One where `matrix` is positive."""
    return (matrix > 0).astype(np.float32)


def without(matrix: csr_array, other: csr_array) -> csr_array:
    """The ones of `matrix` that are not in `other`."""
    return binary(matrix - other)


def scale_rows(matrix: csr_array, factors: ArrayLike) -> csr_array:
    return diags_array(np.asarray(factors, np.float32), format="csr") @ matrix


def scale_columns(matrix: csr_array, factors: ArrayLike) -> csr_array:
    return matrix @ diags_array(np.asarray(factors, np.float32), format="csr")


def unit_rows(matrix: csr_array) -> csr_array:
    """Rows of length one, so that products are cosines. Empty rows stay empty."""
    return scale_rows(matrix, np.maximum(matrix.power(2).sum(axis=1), 1e-12) ** -0.5)


def dense_product(left: csr_array, right: csr_array, out: np.ndarray) -> np.ndarray:
    """`left @ right`, in half the time of a sparse product: repeated cells are summed in `out`."""
    parts = right[left.indices]
    parts.data *= np.repeat(left.data, np.diff(parts.indptr))
    rows = csr_array((parts.data, parts.indices, parts.indptr[left.indptr]), out.shape)
    return rows.toarray(out=out)


def top_of_rows(matrix: csr_array, count: int) -> csr_array:
    """Keep the `count` largest stored entries of each row."""
    matrix = matrix.copy()
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[np.argpartition(values, -count)[:-count]] = 0
    matrix.eliminate_zeros()
    return matrix.copy()  # The copy lets go of the longer buffers.


def best_by_aspect(
    scores: np.ndarray, aspects: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` best columns of every aspect, best first, and each place's rank from 0."""
    found, places = [], []
    for aspect in np.unique(aspects):
        columns = np.flatnonzero(aspects == aspect)
        places.append(np.arange(min(count, len(columns))))
        found.append(columns[_best_columns(scores.take(columns, axis=1), len(places[-1]))])
    return np.concatenate(found, axis=1), np.concatenate(places)


def _best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """Of equal scores, the first. Each is packed with its column into one integer, to sort by."""
    bits = scores.astype(np.float32, copy=False).view(np.int32)
    # As integers, negative floats are in reverse order; the `~` then puts the largest first.
    keys = np.left_shift(~(bits ^ ((bits >> 31) & 0x7FFFFFFF)), 32, dtype=np.int64)
    keys |= np.arange(scores.shape[1])
    keys.partition(count - 1)
    return np.sort(keys[:, :count]).astype(np.int32)


def blocks(size: int, length: int) -> Iterator[slice]:
    """Consecutive slices of at most `length` that cover `size` rows."""
    return (slice(start, min(start + length, size)) for start in range(0, size, length))


def over_genes(job: Callable[[slice], Result], size: int) -> Iterator[tuple[slice, Result]]:
    """Each `BLOCK` of genes with its result, in order. Threads work a few blocks ahead."""
    spans = list(blocks(size, BLOCK))
    return zip(spans, overlapped(job, spans, _THREADS), strict=True)
