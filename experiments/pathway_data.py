"""The genomes that the pathway experiments run on, divided into training and test sets."""

import argparse
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import jax
import numpy as np
import polars as pl

from leads_jax import multilabel, pathways
from leads_jax.datasets import paprica, simulated
from leads_jax.datasets.download import fetch
from leads_jax.datasets.genomes import Genomes
from leads_jax.errors import require
from leads_jax.formats.counts import match_samples
from leads_jax.formats.definitions import Definitions
from leads_jax.formats.table import open_source
from leads_jax.pathways.numbering import align
from leads_jax.pathways.training import as_arrays
from leads_jax.workflows.training_data import DEFINITIONS, TRANSFERS, gather

_evaluate = jax.jit(multilabel.metrics.evaluate)


@dataclass
class Data:
    name: str
    train: Genomes
    test: Genomes
    definitions: Definitions | None
    transfers: pl.DataFrame | None

    def __post_init__(self) -> None:
        self.problem, numbering = as_arrays(self.train.ecs, self.train.labels, self.transfers)
        self.x, self.y = self.problem.counts.sign().toarray(), self.problem.y.toarray()
        self.test_x = align(numbering.renumber(self.test.ecs), self.problem.ecs).sign().toarray()
        # Pathways that no training genome has come last, and count as missed.
        unseen = sorted(set(self.test.labels.columns) - set(self.problem.pathways))
        self.test_y = align(self.test.labels, self.problem.pathways + unseen).toarray() > 0
        genus = dict(self.train.genomes.select("genome", "genus").iter_rows())
        self.genera = np.array([genus[sample] for sample in self.problem.samples])

    @cached_property
    def digest(self) -> str:
        arrays = (self.x, self.y, self.test_x, self.test_y)
        return hashlib.sha256(b"".join(np.packbits(a > 0).tobytes() for a in arrays)).hexdigest()

    def score(self, probabilities: np.ndarray) -> dict[str, float]:
        """The paper's four metrics and the macro F1, for the test genomes."""
        calls = np.zeros_like(self.test_y)
        calls[:, : probabilities.shape[1]] = probabilities >= 0.5
        return summarise(self.test_y, calls)

    def score_run(self, run: multilabel.Run) -> dict[str, float]:
        return self.score(multilabel.predict(run.params, self.test_x))

    def model(self, **options: Any) -> pathways.Model:
        """`pathways.train` on the training genomes."""
        given: dict[str, Any] = {"definitions": self.definitions, "transfers": self.transfers}
        return pathways.train(self.train.ecs, self.train.labels, **given | options)


def summarise(truth: np.ndarray, calls: np.ndarray) -> dict[str, float]:
    found = _evaluate(truth > 0, calls)
    scores = {"hamming": found.hamming, **found.by_sample._asdict(), "macro_f1": found.macro.f1}
    return {name: float(value) for name, value in scores.items()}


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("data").add_argument
    add("--dataset", choices=("simulated", "paprica"), help="default: simulated")
    add("--ec", metavar="TABLE", help="your own EC counts by genome")
    add("--labels", metavar="TABLE", help="and their pathways")
    add("--genera", metavar="TABLE", help="with the columns genome and genus; default: none shared")
    add("--test-ec", metavar="TABLE", help="default: a fifth of the genera are held out")
    add("--test-labels", metavar="TABLE")
    add("--definitions", metavar="FILE", help="pathway definitions, or 'gapseq'")


def files(args: argparse.Namespace) -> list[str | None]:
    return [args.ec, args.labels, args.genera, args.test_ec, args.test_labels, args.definitions]


def load(args: argparse.Namespace) -> Data:
    require(bool(args.test_ec) == bool(args.test_labels), "give both --test-ec and --test-labels")
    test, transfers = None, None
    if args.ec or args.labels:
        found = gather(args.dataset, args.ec, args.labels, args.definitions)
        name, genomes = Path(args.ec).name, with_genera(found["ecs"], found["labels"], args.genera)
        definitions, transfers = found.get("definitions"), found.get("transfers")
    elif args.dataset == "paprica":
        name, genomes = "paprica's bacteria", paprica.load_paprica(["bacteria"])
        own = args.definitions not in (None, "gapseq")
        definitions = pathways.read_definitions(args.definitions if own else fetch(DEFINITIONS))
        transfers = pathways.read_transfers(fetch(TRANSFERS))
    else:
        name, (genomes, definitions) = "simulated data", simulated.simulate()
    if args.test_ec:
        ecs = pathways.read_ec_table(args.test_ec)
        test = with_genera(
            ecs, pathways.read_label_table(args.test_labels, ecs.samples), args.genera
        )
    else:
        held = genomes.folds() == 0
        require(held.any() and not held.all(), "too few genera to hold some out; give --test-ec")
        genomes, test = genomes.take(~held), genomes.take(held)
    return Data(name, genomes, test, definitions, transfers)


def with_genera(ecs: Any, labels: Any, path: Any) -> Genomes:
    """A genome that the table at `path` does not list is a genus of its own."""
    ecs, labels = match_samples(ecs, labels)
    table = pl.DataFrame({"genome": ecs.samples}).with_columns(genus="genome")
    if path:
        source = open_source(path)
        columns = {name: source.layout.column(name) for name in ("genome", "genus")}
        require(None not in columns.values(), f"{path}: needs the columns genome and genus")
        table = table.update(source.columns(**columns).unique("genome"), on="genome")
    return Genomes(ecs, labels, table)
