"""Explained pathway calls, as tables."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from leads_jax.arrays.blocks import block_rows
from leads_jax.arrays.sweep import overlapped
from leads_jax.errors import require
from leads_jax.formats.enzymes import Enzymes
from leads_jax.formats.matrix import CountTable, from_long
from leads_jax.formats.names import some
from leads_jax.hooks import Progress
from leads_jax.pathways.explain import Explainer
from leads_jax.pathways.model import Model
from leads_jax.pathways.samples import Samples, prepare
from leads_jax.pathways.scoring import SOURCES, Scorer, Scores

log = logging.getLogger(__name__)

NEAR_MISS = 0.2
_BLOCK = 256
_FAMILIAR = 0.55  # The cosine to the nearest training genome, for a complete sample.
_FOREIGN = 1 / 3  # Of the ECs, against a fifth for a bacterium by another annotator.


class Prediction(NamedTuple):
    calls: pl.DataFrame
    """A row per call and near miss, with the columns of `calls.tsv`."""
    samples: pl.DataFrame
    """A row per sample."""

    def matrix(self, values: str = "present") -> pl.DataFrame:
        """A row per sample that was predicted, and a column per pathway called in any.

        `values` is a column of `calls`. Where the pathway is not called, the cell is 0.
        """
        cell = pl.col(values).cast(pl.Float32).fill_null(0)
        called = self.calls.filter("present").select("sample", column="pathway", value=cell)
        samples = self.samples.filter(pl.col("ecs_known") > 0).select("sample")
        table = from_long(samples["sample"].to_list(), called)
        cells = table.values.astype("u1" if values == "present" else "f4").toarray("F")
        return samples.hstack(pl.DataFrame(cells, table.columns, orient="row"))


def predict(model: Model, enzymes: Enzymes | CountTable, **options: Any) -> Prediction:
    """Call the pathways of each sample. `options` are those of `predict_blocks`."""
    calls, samples = zip(*predict_blocks(model, enzymes, **options), strict=True)
    return Prediction(pl.concat(calls), pl.concat(samples))


def predict_blocks(
    model: Model,
    enzymes: Enzymes | CountTable,
    *,
    threshold: float | None = None,
    everything: bool = False,
    completeness: Mapping[str, float] | None = None,
    annotator: str | None = None,
    pool: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Prediction]:
    """Predict a few hundred samples at a time, in bounded memory.

    `threshold` replaces the model's own, which may differ by pathway. `everything` lists every
    pathway. `completeness` is from 0 to 1 by sample, and `annotator` is recorded for samples whose
    files do not tell. `pool` names one more sample, which has the enzymes of all the others.
    """
    require(
        threshold is None or 0 < threshold <= 1,
        f"the threshold must be above 0 and at most 1, not {threshold}",
    )
    samples = prepare(model, enzymes, completeness, annotator, pool)
    scorer, explain, n = Scorer(model), Explainer(model.catalogue), samples.table.height

    def score(rows: np.ndarray) -> _Block:
        start, size = int(rows[0]), int(rows[-1] - rows[0]) + 1
        counts = samples.defined[rows].toarray()
        padded = scorer(counts, samples.learnt[rows].toarray(), samples.told[rows])
        scores, table = Scores(*(part[:size] for part in padded)), samples.table.slice(start, size)
        known = table["ecs_known"].to_numpy()[:, None] > 0
        scores = scores._replace(probability=np.where(known, scores.probability.round(4), np.nan))
        limits = (
            np.full_like(scores.probability, threshold) if threshold else scorer.thresholds(scores)
        )
        genes = samples.genes.with_columns(pl.col("sample") - start)
        genes = genes.filter(pl.col("sample").is_between(0, size - 1))
        return _Block(
            start, table, counts[:size], genes, scores, limits, scores.probability >= limits
        )

    community, described = _Community(len(model.catalogue.pathways)), []
    for block in overlapped(score, block_rows(n, _BLOCK)):
        done = block.start + block.table.height
        alone = community.add(block, last=done == n) if pool is not None else None
        described.append(_describe(block, samples, model))
        if progress:
            progress(done, n)
        yield Prediction(_calls(block, explain, described[-1], everything, alone), described[-1])
    _warn(pl.concat(described))


class _Block(NamedTuple):
    """Some samples, from row `start`. The arrays have a row for each."""

    start: int
    table: pl.DataFrame
    counts: np.ndarray
    genes: pl.DataFrame
    scores: Scores
    thresholds: np.ndarray
    present: np.ndarray


class _Community:
    """Gives the pool, which is the last sample, at least the pathways of its members."""

    def __init__(self, pathways: int) -> None:
        self._best, self._anywhere = np.zeros(pathways, np.float32), np.zeros(pathways, bool)

    def add(self, block: _Block, last: bool) -> np.ndarray:
        """Returns a mark on the calls that only the pool has."""
        members, probability = slice(-1 if last else None), block.scores.probability
        self._best = np.fmax(self._best, np.fmax.reduce(probability[members], initial=0))
        self._anywhere |= block.present[members].any(0)
        alone = np.zeros_like(block.present)
        if last:
            np.fmax(self._best, probability[-1], out=probability[-1], where=self._best > 0)
            alone[-1] = block.present[-1] & ~self._anywhere
            block.present[-1] |= self._anywhere
        return alone


def _calls(
    block: _Block,
    explain: Explainer,
    samples: pl.DataFrame,
    everything: bool,
    alone: np.ndarray | None,
) -> pl.DataFrame:
    scores, present = block.scores, block.present
    against = np.where(present, scores.lacking, scores.whole)
    listed = everything | present | against | (scores.probability >= NEAR_MISS)
    at = rows, columns = np.nonzero(listed & (samples["ecs_known"].to_numpy() > 0)[:, None])
    reasons = explain(np.ascontiguousarray(block.counts.T), rows, columns, block.genes)
    has_own = reasons["ecs_found"].is_not_null().to_numpy()
    marks = {"context": present[at] & ~has_own, "contradicted": against[at], "supported": has_own}
    first_mark = np.select(list(marks.values()), range(len(marks)), len(marks))
    defined, named = reasons["coverage"].is_not_null(), explain.names[columns]
    table = {
        "sample": samples["sample"].gather(rows),
        "pathway": named["pathway"],
        "probability": scores.probability[at],
        "present": present[at],
        "name": named["name"],
        "class": named["class"],
        "source": pl.Series(SOURCES).gather(scores.source[at]),
        "evidence": pl.Series([*marks, "none"]).gather(first_mark).set(~defined, None),
        "threshold": block.thresholds[at],
        "disagreement": scores.disagreement[at].round(3),
        **reasons.to_dict(),
        "unfamiliar": samples["unfamiliar"].gather(rows),
    }
    return pl.DataFrame(
        table | ({} if alone is None else {"pool_only": alone[at]}), nan_to_null=True
    )


def _describe(block: _Block, samples: Samples, model: Model) -> pl.DataFrame:
    scores, rows = block.scores, slice(block.start, block.start + block.table.height)
    # Losing genes lowers the cosine by about the root of the share that is left.
    expected = _FAMILIAR * np.sqrt(np.nan_to_num(scores.completeness, nan=1))
    far = pl.Series((scores.similarity < expected) | (samples.foreign[rows] > _FOREIGN))
    completeness = pl.Series(scores.completeness.round(2), nan_to_null=True)
    fragment = "too few ECs for a genome: " + (
        "calls come from definitions" if model.judge else "no calls"
    )
    note = (
        pl.when(pl.col("ecs_known") == 0)
        .then(pl.lit("no EC that the model knows: no calls"))
        .when(pl.Series(scores.fragment))
        .then(pl.lit(fragment))
        .when(far)
        .then(pl.lit("unlike the training genomes: treat its calls with care"))
    )
    basis = pl.when(pl.Series(~np.isnan(samples.told[rows]))).then(pl.lit("given"))
    return block.table.with_columns(
        completeness=completeness,
        completeness_source=basis.when(completeness.is_not_null()).then(pl.lit("estimated")),
        similarity=pl.Series(scores.similarity.round(3), nan_to_null=True),
        unfamiliar=far | pl.Series(scores.fragment),
        pathways=block.present.sum(1),
        note=note,
    )


def _warn(samples: pl.DataFrame) -> None:
    noted = samples.filter(pl.col("note").is_not_null(), pl.col("ecs_known") > 0)
    for note, names in noted.group_by("note", maintain_order=True).agg("sample").iter_rows():
        log.warning("%s%s: %s", some(names), f" ({len(names)} samples)" * (len(names) > 3), note)
