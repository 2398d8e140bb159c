"""Dense or sparse matrices on the host, fed to compiled functions a block of rows at a time."""

from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import numpy as np
from scipy import sparse

from leads_jax.arrays.padding import even_chunk
from leads_jax.arrays.sweep import sweep

Matrix: TypeAlias = np.ndarray | jax.Array | sparse.sparray | sparse.spmatrix


def on_host(matrix: Matrix) -> Any:
    """A float32 NumPy array or CSR array, whose rows can be indexed."""
    if sparse.issparse(matrix):
        return sparse.csr_array(matrix, dtype=np.float32)
    return np.asarray(matrix, np.float32)


def dense(matrix: Matrix) -> np.ndarray:
    matrix = on_host(matrix)
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def map_blocks(function: Callable[..., Any], *matrices: Matrix, most: int = 512) -> Any:
    """Apply `function` to equal, dense blocks of rows and join its pytrees of rows.

    The last block is filled with copies of the last row, so `function` compiles once.
    """
    hosted = [on_host(matrix) for matrix in matrices]
    n = hosted[0].shape[0]
    # Small inputs share a few shapes, so that their compiled programs can be reused.
    size = even_chunk(n, most) if n > most else min(most, 1 << max(n - 1, 0).bit_length())
    if n == 0:
        blank = function(*(np.zeros((1, *m.shape[1:]), np.float32) for m in hosted))
        return jax.tree.map(lambda part: np.asarray(part)[:0], blank)

    def apply(start: int) -> Any:
        rows = np.minimum(np.arange(start, start + size), n - 1)
        return jax.device_get(function(*(dense(matrix[rows]) for matrix in hosted)))

    # Two at a time: one block's matrix products overlap another's single-threaded work.
    parts = sweep(apply, range(0, n, size))
    return jax.tree.map(lambda *pieces: np.concatenate(pieces)[:n], *parts)
