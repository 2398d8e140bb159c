"""Dense or sparse matrices on the host, fed to compiled functions a block of rows at a time."""

from collections.abc import Callable
from typing import Any, TypeAlias

import jax
import numpy as np
from scipy import sparse

from leads_jax.arrays.padding import even_chunk, round_up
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


def block_rows(n: int, most: int) -> np.ndarray:
    """Equal blocks that cover `n` rows. The last is filled with copies of the last row."""
    # Small inputs share a few shapes, so that their compiled programs can be reused.
    size = min(most, round_up(even_chunk(n, most), 32) if n > 32 else 1 << (n - 1).bit_length())
    return np.minimum(np.arange(round_up(n, size)), n - 1).reshape(-1, size)


def map_blocks(function: Callable[..., Any], *matrices: Matrix, most: int = 512) -> Any:
    """Apply `function` to equal, dense blocks of rows, so that it compiles once, and join its
    pytrees of rows."""
    hosted = [on_host(matrix) for matrix in matrices]
    n = hosted[0].shape[0]
    if n == 0:
        blank = function(*(np.zeros((1, *m.shape[1:]), np.float32) for m in hosted))
        return jax.tree.map(lambda part: np.asarray(part)[:0], blank)

    def apply(rows: np.ndarray) -> Any:
        return jax.device_get(function(*(dense(matrix[rows]) for matrix in hosted)))

    # Two at a time: one block's matrix products overlap another's single-threaded work.
    parts = sweep(apply, block_rows(n, most))
    return jax.tree.map(lambda *pieces: np.concatenate(pieces)[:n], *parts)
