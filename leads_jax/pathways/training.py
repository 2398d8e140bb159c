"""Train a pathway model, or choose training genomes, from tables with names."""

import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from leads_jax import __version__
from leads_jax.errors import require
from leads_jax.formats.counts import match_samples
from leads_jax.formats.definitions import Definitions
from leads_jax.formats.matrix import CountTable
from leads_jax.formats.names import some
from leads_jax.hooks import Progress, Saver
from leads_jax.multilabel.settings import SELECT, Settings
from leads_jax.pathways.baselines import ELASTIC_NET
from leads_jax.pathways.catalogue import Catalogue, build_catalogue
from leads_jax.pathways.learning import (
    BLEND,
    Fitter,
    Problem,
    learn_blend,
    learn_ensemble,
    pose,
    weigh_members,
)
from leads_jax.pathways.model import METHODS, Model
from leads_jax.pathways.numbering import Numbering, follow_transfers
from leads_jax.pathways.rules import Rules

log = logging.getLogger(__name__)

LEAST_FOR_BLEND = 1000
"""With fewer genomes, too few can be held out to teach the blend's network."""
VOTES = ("mean", "min", "max", "weighted")
_FEW_POSITIVES = 10

Embeddings = tuple[list[str], np.ndarray]


def train(
    ecs: CountTable | None = None,
    labels: CountTable | None = None,
    definitions: Definitions | None = None,
    *,
    settings: Settings | None = None,
    method: str = "leads",
    transfers: pl.DataFrame | None = None,
    embeddings: Embeddings | None = None,
    vote: str = "mean",
    counts: bool = False,
    seed: int = 0,
    sources: Mapping[str, str] | None = None,
    checkpoint: Saver | None = None,
    progress: Progress | None = None,
) -> Model:
    """Train on labelled genomes, on pathway definitions, or on both.

    With no `settings`, enough genomes give the blend; with them, the result is that ensemble,
    joined by `vote`. With `counts`, an ensemble sees counts and not presence, and a model from
    definitions alone expects "golden" inputs. `sources` is kept for the methods section.
    """
    require(method in METHODS, f"the method must be one of {', '.join(METHODS)}, not {method!r}")
    require(vote in VOTES, f"the vote must be one of {', '.join(VOTES)}, not {vote!r}")
    require((ecs is None) == (labels is None), "ECs and labels must be given together")
    _check_seed(seed)
    learns = method in ("leads", "elastic-net") and labels is not None
    require(learns or method != "elastic-net", "elastic-net needs labelled genomes")
    require(
        learns or definitions, f"{method} needs definitions" + (method == "leads") * " or labels"
    )
    require(learns or not (settings or embeddings), "settings and embeddings need labelled genomes")
    names = labels.columns if labels and learns else []
    catalogue, numbering = build_catalogue(definitions, names, follow_transfers(transfers))
    summary: dict[str, Any] = {"method": method}
    model = Model(method, catalogue, numbering, summary, golden=counts and not learns)
    judge = None
    if catalogue.full.any() and method == "leads":
        pool = ThreadPoolExecutor(1)  # It runs beside the preparation of the genomes.
        judge = pool.submit(Rules(catalogue, model.golden).fit, np.random.default_rng(seed))
        pool.shutdown(wait=False)

    if ecs and labels and learns:
        problem = _problem(ecs, labels, catalogue, numbering, embeddings)
        settings = settings or (ELASTIC_NET if method == "elastic-net" else None)
        blends = not (settings or counts) and vote == "mean" and len(ecs.samples) >= LEAST_FOR_BLEND
        settings = settings or (BLEND if blends else Settings())
        fitter = Fitter(problem, settings, seed, 1 + blends, checkpoint, progress, counts=counts)
        learnt = learn_blend(fitter) if blends else learn_ensemble(fitter, not counts)[0]
        rule: dict[str, Any] = {"vote": vote}
        if vote == "weighted":
            rule = {"vote_weights": weigh_members(problem, learnt)}
        model = replace(model, learnt=replace(learnt, seldom=_seldom(labels, problem), **rule))
        summary["predictor"] = "blend" if blends else f"ensemble, {vote} vote"
        summary |= _summary(problem, settings)
    if definitions:
        summary["pathways defined"] = definitions.pathways.height
    model = replace(model, judge=judge.result() if judge else None)
    summary |= {
        "counts": counts,
        "EC transfers": len(numbering.transfers),
        "seed": seed,
        "sources": dict(sources or {}),
        "trained with": f"leads-jax {__version__}",
    }
    return model


def select(
    ecs: CountTable,
    labels: CountTable,
    settings: Settings = SELECT,
    *,
    transfers: pl.DataFrame | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> pl.DataFrame:
    """The genomes worth training on, best first: `sample` and `score`."""
    _check_seed(seed)
    problem, _ = as_arrays(ecs, labels, transfers=transfers)
    run = learn_ensemble(Fitter(problem, settings, seed, progress=progress), True, choose=True)[1]
    kept = int(run.history.labels_kept[-1])
    log.info(
        "Chose %d of %d genomes, which have %d of the %d pathways",
        *(len(run.chosen), len(problem.samples), kept, len(problem.pathways)),
    )
    return pl.DataFrame({"sample": pl.Series(problem.samples)[run.chosen], "score": run.scores})


def as_arrays(
    ecs: CountTable,
    labels: CountTable,
    transfers: pl.DataFrame | None = None,
) -> tuple[Problem, Numbering]:
    """The tables as `multilabel.fit` is given them, and the numbering of their ECs."""
    catalogue, numbering = build_catalogue(None, labels.columns, follow_transfers(transfers))
    return _problem(ecs, labels, catalogue, numbering, None, least_positives=1), numbering


def _seldom(labels: CountTable, problem: Problem) -> list[str]:
    """The labels that few training genomes have, or too few to learn from."""
    few = (labels.values > 0).sum(0) < min(_FEW_POSITIVES, len(labels.samples) / 100)
    return sorted(
        {*np.compress(few, labels.columns).tolist(), *{*labels.columns} - {*problem.pathways}}
    )


def _summary(problem: Problem, settings: Settings) -> dict[str, Any]:
    acquisition = getattr(settings.acquisition, "__name__", settings.acquisition)
    return {
        "training genomes": len(problem.samples),
        "ECs": len(problem.ecs),
        "pathways learnt": len(problem.pathways),
        "embedding dimensions": 0 if problem.embeddings is None else problem.embeddings.shape[1],
        "settings": asdict(replace(settings, acquisition="full")) | {"acquisition": acquisition},
    }


def _check_seed(seed: int) -> None:
    require(0 <= seed < 2**32, f"the seed must be from 0 to {2**32 - 1}, not {seed}")


def _problem(
    ecs: CountTable,
    labels: CountTable,
    catalogue: Catalogue,
    numbering: Numbering,
    embeddings: Embeddings | None,
    least_positives: int | None = None,
) -> Problem:
    ecs, labels = match_samples(ecs, labels)
    renumbered = numbering.renumber(ecs, "the training genomes")
    labels = labels._replace(values=sparse.csr_array(labels.values > 0, dtype=np.float32))
    if empty := np.compress(np.diff(renumbered.values.indptr) == 0, ecs.samples).tolist():
        log.warning("%d training genomes have no EC: %s", len(empty), some(empty))
    vectors = None
    if embeddings:
        table = CountTable([], embeddings[0], sparse.csr_array(embeddings[1].T, dtype=np.float32))
        vectors = numbering.renumber(table)
    least = least_positives or (3 if len(ecs.samples) >= LEAST_FOR_BLEND else 1)
    problem = pose(renumbered, labels, catalogue, vectors, least)
    log.info(
        "Training on %d genomes, %d ECs and %d pathways. Left out: %d rare or unused ECs, and %d "
        "pathways that fewer than %d genomes have",
        *(len(problem.samples), len(problem.ecs), len(problem.pathways)),
        *(len(renumbered.columns) - len(problem.ecs), len(labels.columns) - len(problem.pathways)),
        least,
    )
    return problem
