"""What the ranker knows about a gene, a term, and the pair of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from leads_jax.formats.evidence import EXPERIMENTAL
from leads_jax.go import similarity
from leads_jax.go.methods.neighbours import voting_weights
from leads_jax.go.release import Release
from leads_jax.go.sparse import binary, scale_columns, scale_rows, top_of_rows, without

#: Counts of each kind of annotation, in the aspect and in all.
GENE_FEATURES = 12
_PARTNERS = 64
Signal = tuple[str, csr_array, csr_array]
Kinds = dict[str, csr_array]


class Features(NamedTuple):
    #: Each a gene-by-k and a k-by-term matrix, whose product is made a block of genes at a time.
    signals: dict[str, tuple[csr_array, csr_array]]
    genes: np.ndarray  # gene, aspect, feature
    terms: np.ndarray  # term, feature; the first is the log of its count


def prepare(known: Release, query: Release, terms: np.ndarray, ease: csr_array) -> Features:
    """The features of `terms` for the genes of `query`, as learnt from `known`."""
    conditions = _conditions(known)
    theirs, own = (
        {name: release.matrix(*kind) for name, kind in conditions.items()}
        for release in (known, query)
    )
    found = [
        *((f"ease of {kind}", own[kind], ease) for kind in ("all", "experimental", "new curated")),
        *_ease_of_relatives(known, query, ease),
        *_co_occurrence(known, query, theirs, own),
        *_hierarchy(known, query),
        *_names(known, query),
        *_votes(known, query, theirs),
    ]
    signals = {name: (left, right.tocsr()[:, terms]) for name, left, right in found}
    return Features(signals, _gene_features(query, own), _term_features(known, theirs)[terms])


def _conditions(known: Release) -> dict[str, list[pl.Expr]]:
    """Kinds of annotation, by evidence and by age."""
    evidence, date = pl.col("evidence"), pl.col("date")

    def newest(kind: pl.Expr) -> list[pl.Expr]:
        since = known.rows.select(date.filter(kind).quantile(0.75).cast(pl.Date)).item()
        return [kind, date >= pl.lit(since, pl.Date)]

    return {
        "all": [],
        "experimental": [evidence.is_in(EXPERIMENTAL)],
        "electronic": [evidence == "IEA"],
        "phylogenetic": [evidence == "IBA"],
        "new curated": newest(~evidence.is_in(["IEA", "IBA"])),
        "new phylogenetic": newest(evidence == "IBA"),
    }


def _ease_of_relatives(known: Release, query: Release, ease: csr_array) -> Iterator[Signal]:
    """What EASE makes of the term's children, and of its parents."""
    parents = known.ontology.parents
    strongest = top_of_rows(scale_rows(ease, query.direct.sum(axis=0) > 0), _PARTNERS)
    yield "ease of children", query.direct, strongest @ parents
    yield "ease of parents", query.direct, strongest @ _row_means(parents).T


def _row_means(matrix: csr_array) -> csr_array:
    return scale_rows(matrix, 1 / np.maximum(matrix.sum(axis=1), 1e-3))


def _co_occurrence(known: Release, query: Release, theirs: Kinds, own: Kinds) -> Iterator[Signal]:
    """How often genes with one of this gene's terms have the new one. Squares favour the best."""

    def partners(asked: csr_array, given: csr_array, wanted: csr_array) -> csr_array:
        needed = scale_rows(given.T.tocsr(), asked.sum(axis=0) > 0)
        return top_of_rows(needed @ wanted, _PARTNERS)

    def chances(asked: csr_array, given: csr_array, wanted: csr_array) -> csr_array:
        return scale_rows(partners(asked, given, wanted), 1 / (given.sum(axis=0) + 2)).power(2)

    for kind in ("all", "experimental", "electronic", "phylogenetic"):
        yield f"given {kind}", own[kind], chances(own[kind], theirs[kind], theirs[kind])
    yield "given implied", query.implied, chances(query.implied, known.implied, known.direct)
    scaled = scale_columns(known.direct, (known.direct.sum(axis=0) + 1) ** -0.5)
    yield "cosine", query.direct, partners(query.direct, scaled, scaled).power(2)
    # The converse: how much the gene has of what is typical of the term's genes.
    holders = np.maximum(known.implied.sum(axis=0), 1)
    telling = np.log(len(known.genes) / holders) * (holders <= max(len(known.genes) / 5, 20))
    typical = scale_columns((known.direct.T.tocsr() @ known.implied).power(2), telling)
    yield "profile", query.implied, _row_means(top_of_rows(typical, 48)).T


def _hierarchy(known: Release, query: Release) -> Iterator[Signal]:
    """How near the term lies to what the gene is known to have."""
    parents, lineage = known.ontology.parents, known.ontology.lineage
    holders = np.maximum(known.implied.sum(axis=0), 1)
    information = np.log(len(known.genes) / holders)
    yield "direct parents", query.direct, parents.T
    yield "implied parents", query.implied, _row_means(parents).T
    shares = scale_columns(scale_rows(parents, holders), 1 / holders)
    yield "share of parent", query.implied, shares.T
    sizes = np.maximum(parents.sum(axis=0), 1)
    yield "siblings", scale_columns(query.direct @ parents, sizes**-0.5), parents.T
    # Broad terms would make the next two products dense, and say little.
    narrow = information * (holders <= max(len(known.genes) / 10, 20))
    yield "direct ancestors", scale_columns(query.direct, narrow**2 / 25), lineage.T
    total = lineage @ information - information + 1
    yield "known lineage", scale_columns(query.implied, narrow), scale_rows(lineage, 1 / total).T


def _names(known: Release, query: Release) -> Iterator[Signal]:
    """Words that the term's name shares with the gene's terms and with its description."""
    names, described = similarity.as_bags(
        similarity.words(known.ontology.names), similarity.gene_words(query)
    )
    used = query.direct.sum(axis=0) > 0
    alike = similarity.nearest(scale_rows(names, used), names, _PARTNERS)
    yield "names", query.direct, alike.power(3)
    weighted = scale_columns(names, similarity.rarity(names) ** 2)
    yield "description", described, scale_rows(weighted, 1 / (weighted.sum(axis=1) + 1)).T
    rare = scale_columns(weighted, names.sum(axis=0) < 1500)
    yield "words", binary(query.direct @ names), scale_rows(rare, 1 / (rare.sum(axis=1) + 1)).T


def _votes(known: Release, query: Release, theirs: Kinds) -> Iterator[Signal]:
    """The terms of the genes that are nearest, in each sense and in all."""
    cosines = similarity.related_genes(query, known)
    for sense, found in cosines.items():
        yield f"votes by {sense}", voting_weights(found), known.direct
    votes = voting_weights(sum(cosines.values()))
    yield "all votes", votes, known.direct
    yield "all votes implied", votes, known.implied
    family = voting_weights(cosines["support"] + cosines["words"])
    yield "family experimental", family, theirs["experimental"]
    yield "family new", family, binary(theirs["new curated"] + theirs["new phylogenetic"])
    yield "family implied", family, known.implied
    closest = top_of_rows(cosines["annotations"], 10)
    yield "closest direct", closest.power(4), known.direct
    yield "closest implied", voting_weights(closest), known.implied


def _term_features(known: Release, kinds: Kinds) -> np.ndarray:
    ontology = known.ontology
    columns = [np.log1p(matrix.sum(axis=0)) for matrix in (*kinds.values(), ontology.parents)]
    # A term that no gene has is then scored like the rarest that the ranker has seen.
    columns.append(np.log(np.maximum(known.implied.sum(axis=0), 1)))
    columns += [np.log(ontology.lineage.sum(axis=1)), np.log1p(ontology.parents.sum(axis=1))]
    most_specific = without(known.direct, known.implied @ ontology.parents).sum(axis=0)
    above = ontology.parents @ known.direct.sum(axis=0)
    under_parents = _row_means(ontology.parents) @ known.implied.sum(axis=0)
    columns += map(np.log1p, (most_specific, above, under_parents, *_sources(known)))
    columns += [ontology.aspects == aspect for aspect in range(len(ontology.aspect_names))]
    return np.stack(columns, axis=1, dtype=np.float32)


def _sources(known: Release) -> Iterator[np.ndarray]:
    """How many papers, and how many electronic rules, have given each term."""
    evidence = pl.col("evidence")
    for kind, source in (
        (~evidence.is_in(["IEA", "IBA"]), "reference"),
        (evidence == "IEA", "support"),
    ):
        pairs = known.rows.lazy().filter(kind, ~pl.col("negated")).select("term", source).unique()
        yield np.bincount(pairs.collect()["term"].to_numpy(), minlength=len(known.ontology))


def _gene_features(query: Release, kinds: Kinds) -> np.ndarray:
    aspects = np.eye(len(query.ontology.aspect_names), dtype=np.float32)[query.ontology.aspects]
    counts = [matrix @ aspects for matrix in kinds.values()]
    totals = [np.broadcast_to(c.sum(axis=1, keepdims=True), c.shape) for c in counts]
    return np.log1p(np.stack([*counts, *totals], axis=2))
