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


def map_rows(function: Callable[[np.ndarray], Any], n: int, most: int = 512) -> np.ndarray:
    """Apply `function` to equal blocks of row numbers, so that it compiles once, and join them."""
    return np.concatenate(sweep(lambda rows: np.asarray(function(rows)), block_rows(n, most)))[:n]
