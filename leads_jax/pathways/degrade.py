"""Training genomes as they would look if incomplete, pooled, or annotated by another program."""

from enum import Flag
from typing import NamedTuple

import numpy as np
from scipy import sparse

_LEAST_COMPLETE = 0.3


class Kind(Flag):
    CLEAN = 0
    INCOMPLETE = 1
    FOREIGN = 2
    POOLED = 4


class Degraded(NamedTuple):
    x: np.ndarray
    """(samples, ECs), of booleans."""
    kept: np.ndarray
    """The share of each genome's genes that is left."""
    partners: np.ndarray
    """The row that each was pooled with; its own, if none."""


class Degrader:
    def __init__(self, counts: sparse.csr_array) -> None:
        """Each row's least count is taken as one gene, since some tables have multiplied rows."""
        lengths = np.diff(counts.indptr)
        least = np.minimum.reduceat(counts.data, counts.indptr[:-1][lengths > 0])
        genes = np.minimum(counts.data / np.repeat(least, lengths[lengths > 0]), 10)
        self._genes = sparse.csr_array((genes, counts.indices, counts.indptr), counts.shape)
        frequency = np.bincount(counts.indices, minlength=counts.shape[1]) / counts.shape[0]
        # Prokka and eggNOG-mapper add about a tenth of the rare ECs that RefSeq's annotation of a
        # close relative lacks, and up to half of the common ones.
        self._spurious = (0.07 + 0.35 * frequency).astype(np.float32)

    def __call__(self, rng: np.random.Generator, kind: Kind, rows: np.ndarray) -> Degraded:
        n, genes = len(rows), self._genes[rows]
        kept, partners, extra = np.ones(n, np.float32), rows, False

        def uniform(low: float, high: float) -> np.ndarray:
            return rng.uniform(low, high, n).astype(np.float32)

        def spread(values: np.ndarray) -> np.ndarray:
            return np.repeat(values, np.diff(genes.indptr))

        survives = np.ones(genes.nnz, np.float32)
        if Kind.INCOMPLETE in kind:
            kept = uniform(_LEAST_COMPLETE, 1)
            survives = -np.expm1(genes.data * spread(np.log1p(-0.9999 * kept)))
        if Kind.FOREIGN in kind:
            survives *= spread(uniform(0.75, 0.98))
            # Some added ECs come together, as the enzymes of an unrelated genome's pathways.
            other = self._genes[rng.choice(rows, n)].astype(bool).toarray()
            chance = np.outer(kept * uniform(0.2, 1.5), self._spurious)
            chance += other * (kept * uniform(0, 0.2))[:, None]
            extra = (rng.random(chance.shape, np.float32) < chance) > genes.astype(bool).toarray()
        if Kind.POOLED in kind:
            partners = rng.choice(rows, n)
            extra = self._genes[partners].astype(bool).toarray()
        left = rng.random(genes.nnz, np.float32) < survives if kind else np.ones(genes.nnz, bool)
        x = sparse.csr_array((left, genes.indices, genes.indptr), genes.shape).toarray() | extra
        return Degraded(x, kept, partners)
