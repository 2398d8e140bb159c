"""The best terms that a curator could add, as numbers: tables of `gene`, `term` and `score`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from leads_jax.errors import require
from leads_jax.go.methods.interface import Progress
from leads_jax.go.model import Model
from leads_jax.go.release import Release
from leads_jax.go.sparse import BLOCK, best_by_aspect, blocks


def best_terms(
    model: Model,
    query: Release,
    top: int,
    terms: np.ndarray | None = None,
    progress: Progress | None = None,
) -> Iterator[pl.DataFrame]:
    """The `top` terms of each gene and aspect, best first, a block of genes at a time.

    They come from `terms`, or else from those that the training release has or implies. None is
    implied for the gene, ruled out by NOT, a root, or marked as not for annotation.
    """
    require(top >= 1, f"top must be 1 or more, not {top}")
    ontology = query.ontology
    terms = model.release.vocabulary if terms is None else terms
    terms = terms[ontology.offered[terms]]
    require(len(terms), "there is no term to offer: all are roots or not for annotation")
    score, barred = model.scorer(query, terms), (query.implied + query.ruled_out)[:, terms]
    for genes in blocks(len(query.genes), BLOCK):
        scores = score(genes)
        scores[barred[genes].nonzero()] = -np.inf
        columns, _ = best_by_aspect(scores, ontology.aspects[terms], top)
        best = np.take_along_axis(scores, columns, axis=1)
        rows, places = np.nonzero(best > -np.inf)
        yield pl.DataFrame(
            {
                "gene": (rows + genes.start).astype(np.int32),
                "term": terms[columns[rows, places]].astype(np.int32),
                "score": best[rows, places],
            }
        )
        if progress:
            progress(genes.stop, len(query.genes))
