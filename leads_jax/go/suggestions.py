"""Suggestions by name, for a curator: by gene, by term, or the best overall."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from leads_jax.errors import require
from leads_jax.formats.names import some
from leads_jax.go.model import Model
from leads_jax.go.ranking import best_genes, best_terms
from leads_jax.go.reasons import Reasons
from leads_jax.go.release import Release
from leads_jax.hooks import Progress

log = logging.getLogger(__name__)

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Question:
    """What to suggest. With no genes and no terms: the `top` terms of every gene and aspect."""

    #: Ids or symbols; None is every gene.
    genes: Sequence[str] | None = None
    #: Ids or names. With these, `top` counts the genes of each term.
    terms: Sequence[str] | None = None
    top: int = 10
    #: Keep only this many suggestions, the best of all.
    best: int | None = None
    #: Ask about these genes instead of the model's, with these annotations added to its own.
    annotations: Release | None = None


def suggest(
    model: Model,
    genes: str | Sequence[str] | None = None,
    *,
    terms: str | Sequence[str] | None = None,
    top: int = 10,
    best: int | None = None,
    annotations: Release | None = None,
    reasons: bool = True,
) -> pl.DataFrame:
    """One table of suggestions. `Question` describes the arguments."""
    genes, terms = ([names] if isinstance(names, str) else names for names in (genes, terms))
    query, found = answer(model, Question(genes, terms, top, best, annotations))
    return pl.concat(with_names(model, query, found, reasons))


def answer(
    model: Model, question: Question, progress: Progress | None = None
) -> tuple[Release, Iterator[pl.DataFrame]]:
    """The genes asked about, and blocks of suggestions that refer to them by number."""
    require(question.top >= 1, f"top must be 1 or more, not {question.top}")
    require(question.best is None or question.best >= 1, "best must be 1 or more")
    query = model.release
    if question.annotations is not None:
        same = question.annotations.ontology.ids.equals(query.ontology.ids)
        require(same, "read the annotations with the model's ontology, `model.release.ontology`")
        query = question.annotations.added_to(query)
    if question.genes is not None:
        query = query.of_genes(_find_genes(query, question.genes))
    if question.terms is None:
        found = best_terms(model, query, question.top, progress)
    else:
        terms = _find_terms(model, question.terms)
        found = iter([best_genes(model, query, terms, question.top, progress)])
    return query, iter([overall(found, question.best)]) if question.best else found


def overall(found: Iterator[pl.DataFrame], count: int) -> pl.DataFrame:
    """The `count` rows with the highest scores, best first."""
    best: list[pl.DataFrame] = []
    for block in found:
        both = pl.concat([*best, block])
        best = [both.sort("score", descending=True, maintain_order=True).head(count)]
    return best[0]


def with_names(
    model: Model, query: Release, found: Iterator[pl.DataFrame], reasons: bool = True
) -> Iterator[pl.DataFrame]:
    """Numbered suggestions as the rows of `predictions.tsv`."""
    terms = query.ontology.tables.terms
    explainer = Reasons(model.known, query) if reasons else None
    # Only the ranker's scores are calibrated.
    confidence = pl.col("score").cast(pl.Float64).round_sig_figs(2)
    confidence = pl.when(model.settings.method == "ranker").then(confidence)
    for block in found:
        for rows in block.iter_slices(_ROWS_AT_ONCE) if len(block) else [block]:
            named = rows.select(
                query.ids.gather(rows["gene"]),
                terms["term"].gather(rows["term"]),
                "score",
                query.genes["symbol"].gather(rows["gene"]),
                terms["name"].gather(rows["term"]),
                aspect=terms["namespace"].gather(rows["term"]),
                confidence=confidence,
            )
            yield named.hstack(explainer.explain(rows)) if explainer else named


def _find_genes(release: Release, names: Sequence[str]) -> pl.Series:
    """An id as it is, then without its database, then a symbol, then a symbol in any case."""
    ids, symbols = set(release.ids), dict[str, list[str]]()
    for gene, symbol in release.genes.select("gene", "symbol").drop_nulls().iter_rows():
        symbols.setdefault(symbol, []).append(gene)
    folded = {symbol.casefold(): symbol for symbol in symbols}
    found, unknown = [], []
    for name in dict.fromkeys(names):
        matches = [gene for gene in (name, name.partition(":")[2]) if gene in ids][:1]
        matches = matches or symbols.get(name) or symbols.get(folded.get(name.casefold(), ""), [])
        if len(matches) > 1:
            log.warning("%s is the symbol of %d genes: %s", name, len(matches), some(matches))
        found += matches
        unknown += [] if matches else [name]
    advice = "a gene that the model has not seen needs its annotations (--annotations)"
    require(found, f"no gene has the id or symbol {some(unknown)}; {advice}")
    if unknown:
        log.warning("%d unknown genes left out (%s); %s", len(unknown), some(unknown), advice)
    return pl.Series("gene", list(dict.fromkeys(found)))


def _find_terms(model: Model, names: Sequence[str]) -> np.ndarray:
    ontology = model.release.ontology
    ids = dict(zip(ontology.names.str.to_lowercase(), ontology.ids, strict=True))
    asked = pl.Series([ids.get(name.lower(), name) for name in names], dtype=pl.String)
    numbers, scorable = ontology.index(asked).to_list(), scorable_terms(model)
    for name, number in zip(names, numbers, strict=True):
        require(number is not None, f"{name}: not the id or name of a live term of the ontology")
        require(ontology.offered[number], f"{name}: a root, or marked as not for annotation")
        require(
            scorable[number],
            f"{name}: no training gene has this term, so only the default method can score it",
        )
    return np.array(list(dict.fromkeys(numbers)), np.int32)


def scorable_terms(model: Model) -> np.ndarray:
    """Whether each term can be offered. The ranker also scores those that no gene has."""
    used = model.known.implied.sum(axis=0) > 0
    return model.release.ontology.offered & (used | (model.settings.method == "ranker"))
