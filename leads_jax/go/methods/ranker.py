"""The default: cheap signals draw up a shortlist, and small networks order it.

They learn from one release alone. Some of its annotations are held out, the signals are computed
from the rest, and the networks are asked which shortlisted terms are among those held out.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from leads_jax.errors import require
from leads_jax.go.methods import calibration, ease, network
from leads_jax.go.methods.features import GENE_FEATURES, Features, prepare
from leads_jax.go.methods.interface import Hooks, Parameters, Request, Scorer
from leads_jax.go.release import Release
from leads_jax.go.settings import Settings
from leads_jax.go.sparse import best_by_aspect, dense_product, over_genes, without
from leads_jax.go.splits import hold_out

SHORTLIST = 128
#: Splits that step back in time, and splits that hold out random days of curation.
FOLDS = (3, 4)
_RIVALS = 24
_EXACT_TERMS = 1536
_MOST_GENES = 4000
_FEWEST_EXAMPLES = 10
# The signals that draw up the shortlist, each scaled so that 0.1 is strong.
_RETRIEVAL = {
    "ease of all": 1.0,
    "all votes": 1.0,
    "family implied": 0.1,
    "direct parents": 0.02,
    "share of parent": 0.03,
    "known lineage": 0.02,
    "names": 0.05,
    "description": 0.02,
}


class Shortlist(NamedTuple):
    """A block of genes, each with its likeliest terms of every aspect."""

    first_scores: np.ndarray  # gene, term
    columns: np.ndarray  # gene, place
    places: np.ndarray  # Each place's rank inside its aspect.
    rows: np.ndarray  # gene, place, feature; the gene's own features come first

    @property
    def open(self) -> np.ndarray:
        """False where an aspect has so few terms that implied ones fill up the list."""
        return np.take_along_axis(self.first_scores, self.columns, axis=1) > -np.inf


class Examples(NamedTuple):
    """What the folds so far have given."""

    lists: network.Lists
    #: For calibration, from the newest fold: rows, whether each is true, its chance to be here.
    sample: tuple[np.ndarray, ...]
    #: The number of lists after each fold.
    ends: np.ndarray


def fit(known: Release, settings: Settings, hooks: Hooks) -> Parameters:
    nothing = np.empty(0, np.float16)
    found = Examples(network.Lists(nothing, nothing), (nothing,) * 3, np.empty(0, int))
    if hooks.checkpoint:
        tables = known.rows, known.genes, known.ontology.tables.terms
        inputs = [table.hash_rows().to_numpy() for table in tables], known.ontology.parents
        found = hooks.checkpoint.restore(found, {"annotations": inputs, "settings": settings})
    for fold, (earlier, later) in enumerate(_folds(known, settings.seed)):
        if fold >= len(found.ends):
            hooks.progress(fold, sum(FOLDS) + 1)
            found = _with_fold(found, earlier, later, np.random.default_rng([settings.seed, fold]))
            if hooks.checkpoint:
                hooks.checkpoint.save(found)
    hooks.progress(sum(FOLDS), sum(FOLDS) + 1)
    older = network.Lists(*(part[found.ends[0] : found.ends[FOLDS[0] - 1]] for part in found.lists))
    with ThreadPoolExecutor(2) as pool:  # A network's small steps use one core.
        weights, blind = pool.map(partial(network.fit, seed=settings.seed), (found.lists, older))
    curve = _calibrated(weights, blind, *found.sample)
    return {"ease": ease.weights(known.direct, _EXACT_TERMS), **curve._asdict(), **weights}


def scorer(parameters: Parameters, known: Release, request: Request) -> Scorer:
    query, terms, depth = request
    weights = dict(parameters)
    features = prepare(known, query, terms, weights.pop("ease"))
    curve = calibration.Calibration(*map(weights.pop, calibration.Calibration._fields))

    def score(genes: slice) -> np.ndarray:
        listed = _shortlist(features, query, terms, genes, max(depth, SHORTLIST))
        # Terms off the shortlist keep their order, below all those on it.
        scores = np.float32(1e-14) * (np.clip(listed.first_scores, -0.5, 9) + np.float32(1))
        order = np.asarray(network.scores(weights, listed.rows))
        chances = calibration.chances(curve, order, listed.rows[..., :GENE_FEATURES])
        np.put_along_axis(scores, listed.columns, chances, axis=1)
        scores[query.implied[genes][:, terms].nonzero()] = 1
        return scores

    return score


def _calibrated(
    weights: network.Weights, blind: network.Weights, *sample: np.ndarray
) -> calibration.Calibration:
    """Networks are too sure of what they trained on, so use `blind` ones, of older folds alone."""
    rows, labels, kept = sample
    scores, wanted = (np.asarray(network.scores(one, rows)) for one in (blind, weights))
    # A softmax leaves each gene's level free, so the two are first brought to the same levels.
    genes = rows[:, :GENE_FEATURES]
    levels = np.column_stack([genes, np.ones(len(rows))])
    early = np.sqrt(kept)
    shift = np.linalg.lstsq(levels * early[:, None], (wanted - scores) * early)[0]
    return calibration.fit(scores + levels @ shift, genes, labels, kept)


def _folds(known: Release, seed: int) -> Iterator[tuple[Release, Release]]:
    """Pairs of releases, as they might have followed each other."""
    seeds, later = np.random.default_rng(seed).integers(2**31, size=sum(FOLDS)).tolist(), known
    for one in seeds[: FOLDS[0]]:
        earlier = hold_out(later, seed=one)
        yield earlier, later
        later = earlier
    for one in seeds[FOLDS[0] :]:
        yield hold_out(known, seed=one, newest=False), known


def _with_fold(
    found: Examples, earlier: Release, later: Release, random: np.random.Generator
) -> Examples:
    newest, lists, samples = not len(found.ends), [], []
    for listed, labels, rivals in _labelled(earlier, later, random, every_gene=newest):
        lists.append(_lists(listed, labels, rivals, random))
        if newest:
            chance = np.broadcast_to(np.float32(1.5) / (listed.places + 3), labels.shape)
            # An ancestor of a held-out term is no rival, but was not made either.
            kept = labels | ((random.random(labels.shape) < chance) & listed.open)
            samples.append((listed.rows[kept], labels[kept], chance[kept].astype(np.float32)))
    require(
        sum(len(part.rows) for part in lists) >= _FEWEST_EXAMPLES,
        f"{later.source}: too few annotations for the ranker to learn from; try --method ease",
    )
    joined = network.Lists(*_joined(lists if newest else [found.lists, *lists]))
    ends = np.append(found.ends, len(joined.rows))
    return Examples(joined, _joined(samples) if newest else found.sample, ends)


def _joined(parts: Sequence[tuple[np.ndarray, ...]]) -> tuple[np.ndarray, ...]:
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def _labelled(
    earlier: Release, later: Release, random: np.random.Generator, every_gene: bool
) -> Iterator[tuple[Shortlist, np.ndarray, np.ndarray]]:
    """Shortlists from `earlier`, with the places that `later` adds and those it does not imply."""
    terms = earlier.vocabulary[earlier.ontology.offered[earlier.vocabulary]]
    new = without(later.direct, earlier.implied)[:, terms]
    if not new.nnz:
        return
    chosen = np.flatnonzero(every_gene | (new.sum(axis=1) > 0))
    chosen = np.sort(random.permutation(chosen)[: _MOST_GENES * (1 + every_gene)])
    query = earlier.of_genes(earlier.ids.gather(chosen))
    features = prepare(earlier, query, terms, ease.weights(earlier.direct, _EXACT_TERMS))
    new, true = new[chosen], later.implied[chosen][:, terms]
    shortlist = partial(_shortlist, features, query, terms, length=SHORTLIST)
    for genes, listed in over_genes(shortlist, len(chosen)):
        labels, implied = (
            np.take_along_axis(matrix[genes].toarray(), listed.columns, axis=1) > 0
            for matrix in (new, true)
        )
        yield listed, labels, ~implied


def _lists(
    listed: Shortlist, labels: np.ndarray, rivals: np.ndarray, random: np.random.Generator
) -> network.Lists:
    """Each true place with rivals of its gene and aspect, of which the early are drawn most."""
    genes, true = labels.nonzero()
    aspect = np.cumsum(listed.places == 0) - 1
    start, size = (true - listed.places[true])[:, None], np.bincount(aspect)[aspect[true], None]
    # Place p is drawn with a chance near 1 / (p + 3), once from each equal stretch of chance.
    span = np.log1p(size / 3)
    draws = (np.arange(_RIVALS) + random.random((len(true), _RIVALS))) / _RIVALS
    places = np.minimum(3 * np.expm1(draws * span), size - 1).astype(int)
    offsets = np.log(span / np.log1p(1 / (places + 3)) / _RIVALS)
    offsets[~rivals[genes[:, None], start + places]] = -np.inf
    rows = listed.rows[genes[:, None], np.column_stack([true, start + places])]
    return network.Lists(rows.astype(np.float16), np.pad(offsets, ((0, 0), (1, 0))).astype("f4"))


def _shortlist(
    features: Features, query: Release, terms: np.ndarray, genes: slice, length: int
) -> Shortlist:
    size, aspects = genes.stop - genes.start, query.ontology.aspects[terms]
    first = np.tile(np.float32(2e-3) * features.terms[:, 0], (size, 1))
    scratch = np.empty_like(first)

    def signal(name: str, weight: float = 1) -> np.ndarray:
        left, right = features.signals[name]
        return dense_product(left[genes] * weight, right, scratch)

    for name, weight in _RETRIEVAL.items():
        first += signal(name, weight)
    first[query.implied[genes][:, terms].nonzero()] = -np.inf
    columns, places = best_by_aspect(first, aspects, length)
    cells = columns + len(terms) * np.arange(size)[:, None]
    pairs = np.empty((len(features.signals), *cells.shape), np.float32)
    for name, row in zip(features.signals, pairs, strict=True):
        signal(name, 30).take(cells, out=row, mode="clip")
    parts = (
        features.genes[genes].take(aspects[columns[0]], axis=1),
        np.arcsinh(pairs, out=pairs).transpose(1, 2, 0),
        features.terms.take(columns, axis=0),
    )
    rows = np.empty((*cells.shape, sum(part.shape[2] for part in parts)), np.float32)
    return Shortlist(first, columns, places, np.concatenate(parts, axis=2, out=rows))
