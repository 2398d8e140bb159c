"""The best annotations that a curator could add, as tables of numbers: `gene`, `term`, `score`.

None is implied for the gene, ruled out by NOT, a root, or marked as not for annotation.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from leads_jax.errors import require
from leads_jax.go.model import Model
from leads_jax.go.release import Release
from leads_jax.go.sparse import best_by_aspect, over_genes
from leads_jax.hooks import Progress

#: Evaluation looks at this many suggestions of each gene and aspect.
TOP = 100


def best_terms(
    model: Model, query: Release, top: int, progress: Progress | None = None
) -> Iterator[pl.DataFrame]:
    """The `top` terms of each gene and aspect, best first, a block of genes at a time.

    They come from the terms that the training release has or implies.
    """
    require(top >= 1, f"top must be 1 or more, not {top}")
    terms = _offered(model, model.release.vocabulary)
    for genes, scores in _open_scores(model, query, terms, top, progress):
        columns, _ = best_by_aspect(scores, query.ontology.aspects[terms], top)
        rows = np.arange(genes.start, genes.stop)[:, None]
        yield _table(rows, terms[columns], np.take_along_axis(scores, columns, axis=1))


def best_genes(
    model: Model, query: Release, terms: np.ndarray, top: int, progress: Progress | None = None
) -> pl.DataFrame:
    """The `top` genes for each of `terms`, best first."""
    require(top >= 1, f"top must be 1 or more, not {top}")
    terms = _offered(model, terms)
    best: np.ndarray = np.empty((len(terms), 0), np.float32)
    owners: np.ndarray = np.empty((len(terms), 0), np.int32)
    for genes, scores in _open_scores(model, query, terms, len(terms), progress):
        rows = np.broadcast_to(np.arange(genes.start, genes.stop), scores.T.shape)
        best, owners = np.hstack([best, scores.T]), np.hstack([owners, rows])
        order = np.argsort(-best, axis=1, kind="stable")[:, :top]
        best, owners = (np.take_along_axis(array, order, axis=1) for array in (best, owners))
    return _table(owners, terms[:, None], best)


def _offered(model: Model, terms: np.ndarray) -> np.ndarray:
    terms = terms[model.release.ontology.offered[terms]]
    require(len(terms), "there is no term to offer: each is a root, or not for annotation")
    return terms


def _open_scores(
    model: Model, query: Release, terms: np.ndarray, depth: int, progress: Progress | None
) -> Iterator[tuple[slice, np.ndarray]]:
    score, barred = model.scorer(query, terms, depth), (query.implied + query.ruled_out)[:, terms]
    for genes, scores in over_genes(score, len(query.genes)):
        scores[barred[genes].nonzero()] = -np.inf
        yield genes, scores
        if progress:
            progress(genes.stop, len(query.genes))


def _table(genes: np.ndarray, terms: np.ndarray, scores: np.ndarray) -> pl.DataFrame:
    kept = scores > -np.inf
    genes, terms = (np.broadcast_to(a, kept.shape)[kept].astype(np.int32) for a in (genes, terms))
    return pl.DataFrame({"gene": genes, "term": terms, "score": scores[kept]})
