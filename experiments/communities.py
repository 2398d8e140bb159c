"""Communities: mixtures of test genomes, pairs of reduced genomes, and real metagenomes."""

import argparse
import sys
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from experiments.pathway_data import summarise
from experiments.study import Panel, Study, main
from leads_jax import multilabel, pathways
from leads_jax.datasets.genomes import Genomes
from leads_jax.errors import require
from leads_jax.formats.counts import CountTable, match_samples
from leads_jax.pathways.evaluation import as_matrix

_MIXTURES, _PAIRS = 32, 8


def flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metagenomes", nargs=2, metavar=("ENZYMES", "PATHWAYS"))


def f1(model: pathways.Model, ecs: CountTable, truth: CountTable) -> float:
    calls = as_matrix(truth, pathways.predict(model, ecs).calls)
    return summarise(truth.values.toarray(), calls)["f1"]


def mixtures(rng: np.random.Generator, test: Genomes, size: int) -> list[CountTable]:
    """Sums of `size` genomes each. The truth is the union of their pathways."""
    mix = np.zeros((_MIXTURES, len(test.genomes)), np.float32)
    mix[np.arange(_MIXTURES)[:, None], rng.integers(mix.shape[1], size=(_MIXTURES, size))] = 1
    names = [f"mixture {number}" for number in range(_MIXTURES)]
    return [CountTable(names, t.columns, sparse.csr_array(mix) @ t.values) for t in test[:2]]  # type: ignore[union-attr, misc]


def reduced_pairs(
    rng: np.random.Generator, model: pathways.Model, test: Genomes
) -> dict[str, float]:
    """Share a genome's ECs between two partners, as symbionts share their ancestor's.

    Half of the ECs stay in both. Of the pathways that only the pool has, how many are true?
    """
    found, right = 0, 0
    for row in rng.integers(len(test.genomes), size=_PAIRS):
        fate = rng.random(len(test.ecs.columns))
        parts = test.ecs.values[[row]].toarray() * np.stack([fate < 0.75, fate > 0.25])
        pair = CountTable(["first", "second"], test.ecs.columns, sparse.csr_array(parts))
        told = dict.fromkeys(pair.samples, 1.0)
        calls = pathways.predict(model, pair, pool="pool", completeness=told).calls
        joint = calls.filter("pool_only", pl.col("pathway").is_in(test.labels.columns))["pathway"]
        true = {test.labels.columns[at] for at in test.labels.values[[row]].indices}
        found, right = found + len(joint), right + len(true & set(joint))
    return {"pool_only": found / _PAIRS, "pool_only_true": right / _PAIRS}


def body(study: Study) -> None:
    data, files = study.data, study.args.metagenomes
    require(data.definitions, "this study needs --definitions")

    def job(train: Any, seed: int) -> list[dict[str, Any]]:
        model, rng = train(seed=seed), np.random.default_rng(seed)
        rows: list[dict[str, Any]] = [
            {"genomes": size, "f1": f1(model, *mixtures(rng, data.test, size))}
            for size in (1, 2, 5, 10, 40)
        ]
        rows.append(reduced_pairs(rng, model, data.test))
        if files:
            ecs = pathways.read_ec_table(files[0])
            tables = match_samples(ecs, pathways.read_label_table(files[1], ecs.samples))
            rows[-1]["metagenome_f1"] = f1(model, *tables)
        return rows

    defined = partial(pathways.train, None, None, data.definitions, transfers=data.transfers)
    for method, train in {
        "default": data.model,
        "leADS npsp": partial(
            data.model, settings=multilabel.settings_for("paper", acquisition="npsp")
        ),
        "elastic-net": partial(data.model, method="elastic-net"),
        "definitions": defined,
        "rule": partial(defined, method="rule"),
    }.items():
        study.measure(partial(job, train), method=method)
    panels = [Panel("method", y) for y in ("pool_only_true", "metagenome_f1")]
    study.finish(["method", "genomes"], [Panel("genomes", "f1", "method", True), *panels])


if __name__ == "__main__":
    sys.exit(main("communities", __doc__, body, flags))
