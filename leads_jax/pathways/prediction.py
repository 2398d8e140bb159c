"""Explained pathway calls, as tables."""

import logging
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from leads_jax.arrays.blocks import block_rows
from leads_jax.errors import require
from leads_jax.formats.enzymes import Enzymes
from leads_jax.formats.matrix import CountTable
from leads_jax.formats.names import some
from leads_jax.pathways.explain import MARKS, Explainer
from leads_jax.pathways.model import Model
from leads_jax.pathways.samples import prepare
from leads_jax.pathways.scoring import SOURCES, Scorer, Scores

log = logging.getLogger(__name__)

NEAR_MISS = 0.2
_BLOCK = 256
_FAMILIAR = 0.55  # The cosine to the nearest training genome, for a complete sample.


class Prediction(NamedTuple):
    calls: pl.DataFrame
    """A row per call and near miss, with the columns of `calls.tsv`."""
    samples: pl.DataFrame
    """A row per sample."""

    def matrix(self, values: str = "present") -> pl.DataFrame:
        """A row per sample that was predicted, and a column per pathway called in any.

        `values` is a column of `calls`. Where the pathway is not called, the cell is 0.
        """
        called = self.calls.filter("present")
        samples = self.samples.filter(pl.col("ecs_known") > 0).select("sample")
        pathways = called["pathway"].unique().sort()
        rows, columns = (
            called[name].cast(pl.Enum(names)).to_physical().to_numpy()
            for name, names in (("sample", samples["sample"]), ("pathway", pathways))
        )
        cells = np.zeros((len(samples), len(pathways)), "u1" if values == "present" else "f4", "F")
        cells[rows, columns] = called[values].cast(pl.Float32).fill_null(0).to_numpy()
        return samples.hstack(pl.DataFrame(cells, pathways.to_list(), orient="row"))


def predict(model: Model, enzymes: Enzymes | CountTable, **options: object) -> Prediction:
    """Call the pathways of each sample. `options` are those of `predict_blocks`."""
    calls, samples = zip(*predict_blocks(model, enzymes, **options), strict=True)  # type: ignore[arg-type]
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
    progress: Callable[[int, int], None] | None = None,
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
    scorer, explain = Scorer(model), Explainer(model.catalogue)
    catalogue, n = model.catalogue, samples.table.height
    names = pl.DataFrame(
        {"pathway": catalogue.pathways, "name": catalogue.names, "class": catalogue.classes},
        dict.fromkeys(("pathway", "name", "class"), pl.String),
    )
    best, anywhere = np.zeros(names.height, np.float32), np.zeros(names.height, bool)
    described = []
    for rows in block_rows(n, _BLOCK):
        start, real = rows[0], rows[-1] - rows[0] + 1
        defined = samples.defined[rows].toarray()
        padded = scorer(defined, samples.learnt[rows].toarray(), samples.told[rows])
        scores = Scores(*(part[:real] for part in padded))
        table = samples.table.slice(start, real)
        known = table["ecs_known"].to_numpy()[:, None] > 0
        probability = np.where(known, scores.probability.round(4), np.nan)
        limits = np.full_like(probability, threshold) if threshold else scorer.thresholds(scores)
        present = probability >= limits
        if pool is not None:
            # A community has at least the pathways of its members.
            members = slice(None, -1 if start + real == n else None)
            best = np.fmax(best, np.fmax.reduce(probability[members], initial=0))
            anywhere |= present[members].any(0)
            if start + real == n:
                probability[-1] = np.where(
                    best > 0, np.fmax(best, probability[-1]), probability[-1]
                )
                present[-1] |= anywhere

        counts = np.ascontiguousarray(defined[:real].T)
        against = np.where(present, scores.lacking, scores.whole)
        at = np.nonzero(known & (everything | present | against | (probability >= NEAR_MISS)))
        genes = samples.genes.filter(pl.col("sample").is_between(start, start + real - 1))
        reasons = explain(counts, at[0], at[1], genes.with_columns(pl.col("sample") - start))
        has_own = reasons["ecs_found"].is_not_null().to_numpy()
        marks = np.select([present[at] & ~has_own, against[at], has_own], [2, 3, 1], 0)
        named = names[at[1]]
        calls = pl.DataFrame(
            {
                "sample": table["sample"].gather(at[0]),
                "pathway": named["pathway"],
                "probability": probability[at],
                "present": present[at],
                "name": named["name"],
                "class": named["class"],
                "source": pl.Series(SOURCES).gather(scores.source[at]),
                "evidence": pl.Series(MARKS).gather(marks),
                "threshold": limits[at],
                "disagreement": scores.disagreement[at].round(3),
            },
            nan_to_null=True,
        ).hstack(reasons)
        undefined = pl.col("coverage").is_null()
        calls = calls.with_columns(evidence=pl.when(~undefined).then("evidence"))
        if pool is not None:
            alone = pl.Series(present[at] & ~anywhere[at[1]])
            calls = calls.with_columns(pool_only=(pl.col("sample") == pool) & alone)
        described.append(_describe(table, scores, samples.told[rows[:real]], present.sum(1), model))
        unfamiliar = described[-1]["unfamiliar"].gather(at[0])
        if progress:
            progress(start + real, n)
        yield Prediction(calls.with_columns(unfamiliar=unfamiliar), described[-1])
    _warn(pl.concat(described))


def _describe(
    table: pl.DataFrame, scores: Scores, told: np.ndarray, called: np.ndarray, model: Model
) -> pl.DataFrame:
    # Losing genes lowers the cosine by about the root of the share that is left.
    expected = _FAMILIAR * np.sqrt(np.nan_to_num(scores.completeness, nan=1))
    far = pl.Series(scores.similarity < expected)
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
    basis = pl.when(pl.Series(~np.isnan(told))).then(pl.lit("given"))
    return table.with_columns(
        completeness=completeness,
        completeness_source=basis.when(completeness.is_not_null()).then(pl.lit("estimated")),
        similarity=pl.Series(scores.similarity.round(3), nan_to_null=True),
        unfamiliar=far | pl.Series(scores.fragment),
        pathways=called,
        note=note,
    )


def _warn(samples: pl.DataFrame) -> None:
    noted = samples.filter(pl.col("note").is_not_null(), pl.col("ecs_known") > 0)
    for note, names in noted.group_by("note", maintain_order=True).agg("sample").iter_rows():
        log.warning("%s%s: %s", some(names), f" ({len(names)} samples)" * (len(names) > 3), note)
