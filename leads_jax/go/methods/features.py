"""What the ranker knows about a gene, a term, and the pair of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from leads_jax.formats.evidence import EXPERIMENTAL
from leads_jax.go import similarity
from leads_jax.go.methods import neighbours
from leads_jax.go.release import Release
from leads_jax.go.sparse import scale_columns, scale_rows, top_of_rows

_EVIDENCE = pl.col("evidence")
_KINDS = {
    "experimental": _EVIDENCE.is_in(EXPERIMENTAL),
    "electronic": _EVIDENCE == "IEA",
    "phylogenetic": _EVIDENCE == "IBA",
}
_PARTNERS = 64
Signal = tuple[str, csr_array, csr_array]


class Features(NamedTuple):
    #: Each a gene-by-k and a k-by-term matrix, whose product is made a block of genes at a time.
    signals: dict[str, tuple[csr_array, csr_array]]
    genes: np.ndarray  # gene, aspect, feature
    terms: np.ndarray  # term, feature


def prepare(known: Release, query: Release, terms: np.ndarray, ease: csr_array) -> Features:
    """The features of `terms` for the genes of `query`, as learnt from `known`."""
    found = [
        ("ease", query.direct, ease),
        *_co_occurrence(known, query),
        *_hierarchy(known, query),
        *_names(known, query, terms),
        *_votes(known, query),
    ]
    signals = {name: (left, right.tocsr()[:, terms]) for name, left, right in found}
    return Features(signals, _gene_features(query), _term_features(known)[terms])


def _co_occurrence(known: Release, query: Release) -> Iterator[Signal]:
    """How often genes with one of this gene's terms have the new one. Squares favour the best."""

    def chances(given: csr_array, wanted: csr_array) -> csr_array:
        counts = given.T.tocsr() @ wanted
        return scale_rows(top_of_rows(counts, _PARTNERS), 1 / (given.sum(axis=0) + 2)).power(2)

    yield "given direct", query.direct, chances(known.direct, known.direct)
    for name, kind in _KINDS.items():
        annotations = known.matrix(kind)
        yield f"given {name}", query.matrix(kind), chances(annotations, annotations)
    yield "given implied", query.implied, chances(known.implied, known.direct)
    scaled = scale_columns(known.direct, (known.direct.sum(axis=0) + 1) ** -0.5)
    yield "cosine", query.direct, top_of_rows(scaled.T.tocsr() @ scaled, _PARTNERS).power(2)


def _hierarchy(known: Release, query: Release) -> Iterator[Signal]:
    """How near the term lies to what the gene is known to have."""
    parents, lineage = known.ontology.parents, known.ontology.lineage
    holders = np.maximum(known.implied.sum(axis=0), 1)
    information = np.log(len(known.genes) / holders)
    yield "direct parents", query.direct, parents.T
    parent_shares = scale_rows(parents, 1 / np.maximum(parents.sum(axis=1), 1))
    yield "implied parents", query.implied, parent_shares.T
    yield (
        "share of parent",
        query.implied,
        scale_columns(scale_rows(parents.T, 1 / holders), holders),
    )
    sizes = np.maximum(parents.sum(axis=0), 1)
    yield "siblings", scale_columns(query.direct @ parents, sizes**-0.5), parents.T
    # Broad terms would make the next two products dense, and say little.
    narrow = information * (holders <= max(len(known.genes) / 10, 20))
    yield "direct ancestors", scale_columns(query.direct, narrow**2 / 25), lineage.T
    total = lineage @ information - information + 1
    yield "known lineage", scale_columns(query.implied, narrow), scale_rows(lineage, 1 / total).T


def _names(known: Release, query: Release, terms: np.ndarray) -> Iterator[Signal]:
    """Words that the term's name shares with the gene's terms and with its description."""
    names, described = similarity.as_bags(
        similarity.words(known.ontology.names), similarity.gene_words(query)
    )
    used = query.direct.sum(axis=0) > 0
    alike = similarity.nearest(scale_rows(names, used), names, _PARTNERS)
    yield "names", query.direct, alike.power(3)
    weighted = scale_columns(names, similarity.rarity(names) ** 2)
    yield "description", described, scale_rows(weighted, 1 / (weighted.sum(axis=1) + 1)).T


def _votes(known: Release, query: Release) -> Iterator[Signal]:
    """The terms of the genes that are nearest, in four senses."""
    cosines = {"annotations": similarity.similar_genes(query, known, neighbours.COUNT)}
    selves = known.positions(query.ids)
    for tokens in (similarity.publications, similarity.support, similarity.gene_words):
        bags = similarity.as_bags(tokens(query), tokens(known))
        cosines[tokens.__name__] = similarity.nearest(bags[0], bags[1], 20, selves)
    for name, found in cosines.items():
        yield f"votes by {name}", neighbours.voting_weights(found), known.direct
    closest = top_of_rows(cosines["annotations"], 10)
    yield "closest genes", closest.power(4), known.direct
    yield "implied votes", neighbours.voting_weights(closest), known.implied


def _term_features(known: Release) -> np.ndarray:
    ontology = known.ontology
    curated = ~_EVIDENCE.is_in(["IEA", "IBA"])
    recent = known.matrix(curated, pl.col("date") >= pl.col("date").filter(curated).quantile(0.8))
    counts = [known.direct, recent, *map(known.matrix, _KINDS.values()), ontology.parents]
    columns = [np.log1p(matrix.sum(axis=0)) for matrix in counts]
    # A term that no gene has is then scored like the rarest that the ranker has seen.
    columns.append(np.log(np.maximum(known.implied.sum(axis=0), 1)))
    columns += [np.log(ontology.lineage.sum(axis=1)), np.log1p(ontology.parents.sum(axis=1))]
    columns += [ontology.aspects == aspect for aspect in range(len(ontology.aspect_names))]
    return np.stack(columns, axis=1, dtype=np.float32)


def _gene_features(query: Release) -> np.ndarray:
    aspects = np.eye(len(query.ontology.aspect_names), dtype=np.float32)[query.ontology.aspects]
    counts = [m @ aspects for m in (query.direct, *map(query.matrix, _KINDS.values()))]
    totals = [np.broadcast_to(c.sum(axis=1, keepdims=True), c.shape) for c in counts]
    return np.log1p(np.stack([*counts, *totals], axis=2))
