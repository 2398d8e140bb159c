"""Train TransE on a table of named triples."""

import logging
from dataclasses import replace

import jax
import numpy as np
import polars as pl

from leads_jax import embedding
from leads_jax.errors import require
from leads_jax.formats.names import some
from leads_jax.formats.triples import COLUMNS
from leads_jax.hooks import Progress, Saver
from leads_jax.kg.links import Ranker, shared_rows
from leads_jax.kg.model import Model, Vocabulary

#: Early stopping ranks a sample of this many validation triples at most.
VALIDATION_TRIPLES = 2000
_SHARED = embedding.Settings(decay=True, epochs=40, validate_every=5)
#: Settings for each loss.
DEFAULTS = {
    "softmax": replace(
        _SHARED, negatives=1024, self_negative=3.0, penalty=0.003, learning_rate=0.35
    ),
    "margin": replace(_SHARED, loss="margin", negatives=4, radius=1.0, learning_rate=0.1),
}

_log = logging.getLogger(__name__)


def train(
    triples: pl.DataFrame,
    settings: embedding.Settings = DEFAULTS["softmax"],
    *,
    valid: pl.DataFrame | None = None,
    seed: int = 0,
    checkpoint: Saver | None = None,
    progress: Progress | None = None,
) -> Model:
    """Train on the columns `head`, `relation`, `tail` and, if it is there, `weight`.

    With `valid` triples, keep the epoch with the best filtered MRR on them and stop early.
    The order of the rows does not matter, and a repeated triple counts once, at its top weight.
    """
    require(triples.height, "there are no triples")
    require(0 <= seed < 2**32, f"the seed must be from 0 to {2**32 - 1}, not {seed}")
    vocabulary = Vocabulary.of(triples)
    sizes = len(vocabulary.entities), len(vocabulary.relations)
    ids, weights = _distinct(vocabulary, triples)
    _log.info(
        "%d triples (%d repeats left out), %d entities, %d relations",
        *(len(ids), triples.height - len(ids), *sizes),
    )
    _warn_of_slips(vocabulary, ids)
    known, validate = ids, None
    if valid is not None:
        held_out = _held_out(vocabulary, valid, ids)
        known = np.concatenate([ids, held_out])
        sample = np.random.default_rng(seed).permutation(held_out)[:VALIDATION_TRIPLES]
        ranker = Ranker(sample, known, settings, sizes[1])

        def validate(vectors: embedding.Embeddings) -> float:
            return ranker(vectors)["mrr"]

    def after_epoch(run: embedding.Run) -> None:
        if checkpoint:
            checkpoint.save(run)
        if progress:
            progress(run.epochs, settings.epochs)

    key = jax.random.key(seed)
    inputs = {"triples": (known, weights), "settings": settings, "seed": seed}
    vectors, run = embedding.fit(
        key,
        ids,
        *sizes,
        settings,
        weights=weights,
        validate=validate,
        callback=after_epoch,
        resume=checkpoint.restore(embedding.start(key, *sizes, settings), inputs)
        if checkpoint
        else None,
    )
    summary = {"entities": sizes[0], "relations": sizes[1], "triples": len(ids), "seed": seed}
    results = {"epochs run": run.epochs, "last loss": round(float(run.losses[-1]), 4)}
    if len(run.scores):
        results["validation MRR"] = round(float(run.scores.max()), 4)
    return Model(vocabulary, vectors, known, settings, summary | results)


def _distinct(vocabulary: Vocabulary, triples: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    weights = triples.get_column("weight", default=pl.ones(triples.height, eager=True))
    rows = (
        pl.DataFrame(vocabulary.encode(triples), COLUMNS, orient="row")
        .with_columns(weight=weights.cast(pl.Float32))
        .group_by(COLUMNS)
        .agg(pl.col("weight").nan_max())
        .sort(COLUMNS)
    )
    return rows.select(COLUMNS).to_numpy(order="c"), rows["weight"].to_numpy()


def _warn_of_slips(vocabulary: Vocabulary, ids: np.ndarray) -> None:
    """Any text is a valid name, so these mistakes would otherwise train without a sign."""
    for names in (vocabulary.entities, vocabulary.relations):
        plain = names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s'‘’]", "")
        alike = plain.is_duplicated()
        if alike.any():
            _log.warning(
                "%d names differ from another only in case, spaces or apostrophes, "
                "and are kept apart: %s",
                *(alike.sum(), some(names.filter(alike)[plain.filter(alike).arg_sort()].to_list())),
            )
    heads, relations, tails = (np.count_nonzero(np.bincount(column)) for column in ids.T)
    if relations > 2 * min(heads, tails):
        _log.warning(
            "%d relations join %d heads to %d tails; if the columns are in another order, "
            "add a header that names them head, relation and tail",
            *(relations, heads, tails),
        )


def _held_out(vocabulary: Vocabulary, valid: pl.DataFrame, trained: np.ndarray) -> np.ndarray:
    ids, _ = _distinct(vocabulary, valid)
    ids = ids[(ids >= 0).all(axis=1)]
    ids = ids[~shared_rows(ids, trained)]
    cause = "is repeated, is in the training triples or has a name that they lack"
    require(len(ids), f"no validation triple can be used: each {cause}")
    if len(ids) < valid.height:
        _log.info("%d validation triples left out: each %s", valid.height - len(ids), cause)
    return ids
