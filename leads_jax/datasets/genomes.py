"""Labelled genomes, and their division into training and test sets."""

import hashlib
from typing import NamedTuple

import numpy as np
import polars as pl

from leads_jax.formats.matrix import CountTable


class Genomes(NamedTuple):
    """Three tables with the same genomes in the same order."""

    ecs: CountTable
    labels: CountTable  # 0 or 1, by pathway id
    genomes: pl.DataFrame  # genome and genus; paprica adds organism, species and domain

    def take(self, mask: np.ndarray) -> "Genomes":
        rows = np.flatnonzero(mask)
        names = [self.ecs.samples[row] for row in rows]
        ecs, labels = (
            CountTable(names, t.columns, t.values[rows]) for t in (self.ecs, self.labels)
        )
        return Genomes(ecs, labels, self.genomes[rows])

    def folds(self, count: int = 5) -> np.ndarray:
        """Each genome's fold, by a hash of its genus, so that no genus is in two."""
        hashes = (hashlib.sha256(str(genus).encode()) for genus in self.genomes["genus"])
        return np.array([int(digest.hexdigest(), 16) % count for digest in hashes])
