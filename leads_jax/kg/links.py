"""Rank held-out triples and suggest new ones, by name."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl
from jax.sharding import Mesh

from leads_jax import embedding
from leads_jax.errors import InputError, require
from leads_jax.formats.triples import COLUMNS
from leads_jax.kg.model import Model

ASKED = "?"

_log = logging.getLogger(__name__)


def evaluate(
    model: Model, test: pl.DataFrame, known: Sequence[pl.DataFrame] = (), mesh: Mesh | None = None
) -> dict[str, float]:
    """Filtered metrics of the `test` triples, each asked for its tail and for its head.

    The triples of training, validation, `test` and `known` are no rivals. A triple with a name
    that training never saw cannot be ranked: `mrr_all` counts it as a miss, the rest leave it out.
    """
    ids = model.vocabulary.encode(test)
    total = test.select(COLUMNS).n_unique()
    seen = np.unique(ids[(ids >= 0).all(axis=1)], axis=0)
    require(len(seen), "every test triple has a name that the model does not know")
    leaked = int(shared_rows(seen, model.known).sum())
    if total < test.height:
        _log.info("%d repeated test triples count once", test.height - total)
    if total > len(seen):
        _log.warning(
            "%d of %d test triples have a name not seen in training", total - len(seen), total
        )
    if leaked:
        _log.warning("%d test triples were in training or validation, which flatters", leaked)
    true = np.concatenate([model.known, seen, *map(model.vocabulary.encode, known)])
    ranker = Ranker(
        seen, true[(true >= 0).all(axis=1)], model.settings, model.vocabulary.relations.len()
    )
    metrics = ranker(model.embeddings, mesh)
    counts = {"triples": total, "unranked": total - len(seen), "in_training": leaked}
    return {**metrics, "mrr_all": metrics["mrr"] * len(seen) / total, **counts}


def predict(
    model: Model, queries: pl.DataFrame, top: int = 10, mesh: Mesh | None = None
) -> pl.DataFrame:
    """The `top` new triples for each query, which is a triple with "?" as its head or its tail.

    The columns are `head`, `relation`, `tail`, `score` (minus the distance), `asked` and `rank`.
    An entity is offered for itself only by a relation that has such loops in training.
    """
    require(top >= 1, f"top must be 1 or more, not {top}")
    ids, count = model.vocabulary.encode(queries), len(model.vocabulary.relations)
    backward, forward = ((queries[end] == ASKED).to_numpy() for end in ("head", "tail"))
    if (backward == forward).any():
        shown = _shown(queries, backward == forward)
        raise InputError(f'a query needs "{ASKED}" as its head or as its tail: {shown}')
    asked = np.where(backward[:, None], ids[:, ::-1], ids)[:, :2]
    usable = asked.min(axis=1) >= 0
    if not usable.all():
        message = f"the model lacks a name in {(~usable).sum()} of {len(usable)} queries"
        require(usable.any(), f"{message}: {_shown(queries, ~usable)}")
        _log.warning("%s: %s", message, _shown(queries, ~usable))
    asked, backward = asked[usable], backward[usable]
    require(
        model.settings.corrupt == "both" or not backward.any(),
        "this model was trained to find tails only",
    )
    directed = asked + np.outer(backward, [0, count])
    loops = model.known[model.known[:, 0] == model.known[:, 2], 1]
    itself = np.column_stack([directed, directed[:, 0]])[~np.isin(asked[:, 1], loops)]
    excluded = np.concatenate([model.known, embedding.invert(model.known, count), itself])
    score = embedding.scorer(model.embeddings, model.settings.norm)
    scores, answers = embedding.top_k(
        score, directed, top, embedding.known_answers(directed, excluded), mesh
    )
    query, place = np.nonzero(np.isfinite(scores))
    found = np.column_stack([asked[query], answers[query, place]])
    return model.vocabulary.decode(
        np.where(backward[query, None], found[:, ::-1], found)
    ).with_columns(
        score=scores[query, place], asked=np.where(backward[query], "head", "tail"), rank=place + 1
    )


class Ranker:
    """Filtered metrics of fixed triples, for one set of embeddings after another."""

    def __init__(
        self, triples: np.ndarray, true: np.ndarray, settings: embedding.Settings, relations: int
    ) -> None:
        if settings.corrupt == "both":
            triples, true = (
                np.vstack([t, embedding.invert(t, relations)]) for t in (triples, true)
            )
        self._queries, self._answers, self._norm = triples[:, :2], triples[:, 2], settings.norm
        self._excluded = embedding.known_answers(self._queries, true)

    def __call__(self, vectors: embedding.Embeddings, mesh: Mesh | None = None) -> dict[str, float]:
        score = embedding.order_scorer(vectors, self._norm)
        ranks = embedding.rank(score, self._queries, self._answers, self._excluded, mesh)
        return embedding.rank_metrics(ranks)


def shared_rows(triples: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each row of `triples` is among `others`."""
    first, second = (pl.DataFrame(ids, COLUMNS, orient="row") for ids in (triples, others))
    return np.isin(
        np.arange(len(triples)), first.with_row_index().join(second, COLUMNS, "semi")["index"]
    )


def _shown(queries: pl.DataFrame, chosen: np.ndarray) -> str:
    rows = queries.filter(chosen).select(COLUMNS)
    return "; ".join(" ".join(map(str, row)) for row in rows[:3].rows()) + "; ..." * (len(rows) > 3)
