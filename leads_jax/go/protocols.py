"""Ranks of a later release's new annotations: the `novel` and `paper` protocols."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array, ArrayLike
from scipy.sparse import csr_array

from leads_jax.embedding import Embeddings, Ranks, rank_metrics
from leads_jax.embedding.transe import distance, translate
from leads_jax.errors import require
from leads_jax.go.methods.transe import annotation_triples
from leads_jax.go.model import Model
from leads_jax.go.ranking import TOP, best_terms
from leads_jax.go.release import Release
from leads_jax.go.sparse import over_genes
from leads_jax.go.splits import novel_annotations, scenario, seen_before

Metrics = dict[str, float]

RIVALS = 100


def novel(model: Model, later: Release, evidence: Sequence[str] = ()) -> dict[str, Metrics]:
    """Rank each new annotation among the gene's `TOP` suggestions of its aspect.

    The gene's other true terms are not rivals, and a term that is not suggested is a miss. The
    result covers all new annotations and the experimental ones, or those with `evidence`.
    """
    earlier = model.release
    groups = (
        {",".join(evidence): evidence}
        if evidence
        else {"all": (), "experimental": ("experimental",)}
    )
    targets = {
        name: novel_annotations(earlier, later.with_evidence(codes))
        for name, codes in groups.items()
    }
    targets = {name: found for name, found in targets.items() if found.nnz}
    return rank_targets(model, later, targets) if targets else {}


def rank_targets(model: Model, later: Release, targets: dict[str, csr_array]) -> dict[str, Metrics]:
    """The `novel` ranking of any sets of annotations, with a row for each of the model's genes."""
    asked = np.flatnonzero(sum(found.sum(axis=1) for found in targets.values()))
    query = model.release.of_genes(model.release.ids.gather(asked))
    true = later.of_genes(query.ids).implied
    aspects = query.ontology.aspects
    ranks: dict[str, list[pl.DataFrame]] = {name: [] for name in targets}
    wanted = {name: found[asked] for name, found in targets.items()}
    for listed in filter(len, best_terms(model, query, TOP)):
        cells = tuple(listed[name].to_numpy().copy() for name in ("gene", "term"))
        listed = listed.with_columns(aspect=aspects[cells[1]], rival=true[cells] == 0)
        rival = pl.col("rival").cast(pl.Int32)
        # Terms come best first, so the rivals before a group of equal scores are the better ones.
        listed = listed.with_columns(before=(rival.cum_sum() - rival).over("gene", "aspect"))
        tie = ("gene", "aspect", "score")
        listed = listed.select(better=pl.min("before").over(tie), tied=rival.sum().over(tie) + 1)
        for name, found in wanted.items():
            ranks[name].append(listed.filter(found[cells] > 0))
    return {name: _with_misses(ranks[name], targets[name].nnz) for name in targets}


def _with_misses(parts: list[pl.DataFrame], count: int) -> Metrics:
    found = sum(map(len, parts))
    ranks = Ranks(*pl.concat(parts).to_numpy().T) if found else Ranks(np.array([0]), np.array([1]))
    metrics = rank_metrics(ranks)
    del metrics["mean_rank"]  # A miss has no rank.
    return {"n": count} | {name: value * found / count for name, value in metrics.items()}


def paper(
    model: Model, later: Release, name: str = "1", evidence: Sequence[str] = (), seed: int = 0
) -> dict[str, Metrics]:
    """Rank each term of a scenario's test half against `RIVALS` random entities, unfiltered.

    "untrained" leaves out the annotations that TransE+TPR has among its training triples.
    """
    known = model.known
    test = seen_before(
        known, scenario(model.release, later.with_evidence(evidence), name, seed).test
    )
    if not test.nnz:
        return {}
    triples = annotation_triples(known, test)
    entities = len(known.genes) + len(known.vocabulary)
    rivals = np.random.default_rng(seed).integers(entities, size=(len(triples), RIVALS))
    scores = _score_tails(model, triples, np.column_stack([triples[:, 2], rivals]))
    require(not np.isnan(scores).any(), "the model gives scores that are NaN")
    better, tied = (scores > scores[:, :1]).sum(axis=1), (scores == scores[:, :1]).sum(axis=1)
    inferred = known.ontology.upward(known.direct, model.settings.tpr_depth)
    untrained = inferred[test.sorted_indices().nonzero()] == 0
    return {
        group: {"n": int(kept.sum())} | rank_metrics(Ranks(better[kept], tied[kept]))
        for group, kept in (("all", np.ones(len(triples), bool)), ("untrained", untrained))
        if kept.any()
    }


def _score_tails(model: Model, triples: np.ndarray, tails: np.ndarray) -> np.ndarray:
    """Methods other than TransE score terms only, so to them a gene is the worst of tails."""
    if model.settings.method.startswith("transe"):
        return np.asarray(_transe_scores(Embeddings(**model.parameters), triples[:, :2], tails))
    genes, rows = np.unique(triples[:, 0], return_inverse=True)
    query = model.release.of_genes(model.release.ids.gather(genes))
    score = model.scorer(query, model.known.vocabulary, TOP)
    columns = tails - len(model.known.genes)
    scores = np.empty(tails.shape, np.float32)
    for block, found in over_genes(score, len(genes)):
        here = slice(*np.searchsorted(rows, [block.start, block.stop]))
        scores[here] = found[rows[here, None] - block.start, np.maximum(columns[here], 0)]
    return np.where(columns >= 0, scores, -np.inf)


@jax.jit
def _transe_scores(embeddings: Embeddings, queries: ArrayLike, tails: ArrayLike) -> Array:
    def score(query_and_tails: tuple[Array, Array]) -> Array:
        query, tails = query_and_tails
        return -distance(translate(embeddings, query), jnp.asarray(embeddings.entities)[tails])

    return jax.lax.map(score, (queries, tails))
