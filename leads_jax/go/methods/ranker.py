"""The default: cheap signals draw up a shortlist, and a small network orders it.

The network learns from one release alone. Its newest annotations are held out, the signals are
computed from the rest, and it is asked which shortlisted terms are among those held out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leads_jax.errors import require
from leads_jax.go.methods import ease, network
from leads_jax.go.methods.features import Features, prepare
from leads_jax.go.methods.interface import Hooks, Parameters, Request, Scorer
from leads_jax.go.release import Release
from leads_jax.go.settings import Settings
from leads_jax.go.sparse import BLOCK, best_by_aspect, blocks, without
from leads_jax.go.splits import hold_out

SHORTLIST = 128
FOLDS = 2
_EXACT_TERMS = 1536
_MOST_GENES = 8000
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
    rows: np.ndarray  # gene, place, feature


def fit(known: Release, settings: Settings, hooks: Hooks) -> Parameters:
    random = np.random.default_rng(settings.seed)
    folds, later = [], known
    for fold in range(FOLDS):
        hooks.progress(fold, FOLDS + 1)
        earlier = hold_out(later, seed=int(random.integers(2**31)))
        found = list(examples(earlier, later, random))
        require(
            sum(part.labels.sum() for part in found) >= _FEWEST_EXAMPLES,
            f"{known.source}: too few annotations for the ranker to learn from; try --method ease",
        )
        folds.append(_joined(found))
        later = earlier
    hooks.progress(FOLDS, FOLDS + 1)
    weights = network.fit(_joined(folds), settings.seed)
    # A network is too sure of the future; one blind to the newest fold shows by how much.
    curve = network.calibrate(network.fit(_joined(folds[1:]), settings.seed), folds[0])
    return {"ease": ease.weights(known.direct, _EXACT_TERMS), "calibration": curve, **weights}


def _joined(parts: list[network.Sample]) -> network.Sample:
    return network.Sample(*map(np.concatenate, zip(*parts, strict=True)))


def scorer(parameters: Parameters, known: Release, request: Request) -> Scorer:
    query, terms, depth = request
    features = prepare(known, query, terms, parameters["ease"])
    weights = {name: parameters[name] for name in parameters.keys() - {"ease", "calibration"}}

    def score(genes: slice) -> np.ndarray:
        listed = _shortlist(features, query, terms, genes, max(depth, SHORTLIST))
        # Terms off the shortlist keep their order, below all those on it.
        scores = np.float32(1e-14) * (np.clip(listed.first_scores, -0.5, 9) + np.float32(1))
        chances = network.chances(network.log_odds(weights, listed.rows), parameters["calibration"])
        np.put_along_axis(scores, listed.columns, chances, axis=1)
        scores[query.implied[genes][:, terms].nonzero()] = 1
        return scores

    return score


def examples(
    known: Release, release: Release, random: np.random.Generator
) -> Iterator[network.Sample]:
    """Shortlisted terms of `known`, true if `release` adds them, with a sample of the rest."""
    terms = known.vocabulary
    if not len(terms):
        return
    chosen = release.ids.gather(np.sort(random.permutation(len(release.genes))[:_MOST_GENES]))
    query, later = known.of_genes(chosen), release.of_genes(chosen)
    features = prepare(known, query, terms, ease.weights(known.direct, _EXACT_TERMS))
    new = without(later.direct, query.implied)[:, terms]
    # An ancestor of a held-out term is true, though not the annotation: it is no example.
    unclear = without(later.implied, later.direct) + query.implied
    for genes in blocks(len(chosen), BLOCK):
        listed = _shortlist(features, query, terms, genes, SHORTLIST)
        labels, skipped = (
            np.take_along_axis(matrix.toarray() > 0, listed.columns, axis=1)
            for matrix in (new[genes], unclear[genes][:, terms])
        )
        chance = np.broadcast_to(np.float32(1.5) / (listed.places + 3), labels.shape)
        sample = labels | ((random.random(labels.shape) < chance) & ~skipped)
        yield network.Sample(listed.rows[sample], labels[sample], chance[sample].astype("f4"))


def _shortlist(
    features: Features, query: Release, terms: np.ndarray, genes: slice, length: int
) -> Shortlist:
    signals = {name: left[genes] @ right for name, (left, right) in features.signals.items()}
    size = genes.stop - genes.start
    first = np.tile(np.float32(2e-3) * features.terms[:, 0], (size, 1))
    dense = np.empty_like(first)
    for name, weight in _RETRIEVAL.items():
        first += (signals[name] * weight).toarray(out=dense)
    first[query.implied[genes][:, terms].nonzero()] = -np.inf
    aspects = query.ontology.aspects[terms]
    columns, places = best_by_aspect(first, aspects, length)
    cells = columns + len(terms) * np.arange(size)[:, None]
    pairs = np.stack([signal.toarray(out=dense).take(cells) for signal in signals.values()], -1)
    pairs = np.arcsinh(np.float32(30) * pairs)
    of_genes = np.take_along_axis(features.genes[genes], aspects[columns][..., None], axis=1)
    rows = np.concatenate([pairs, of_genes, features.terms[columns]], axis=2)
    return Shortlist(first, columns, places, rows)
