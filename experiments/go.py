"""Tables 1 and 2 of Erten et al. (2023): TransE against TransE+TPR, on pairs of GO releases."""

import argparse
import sys
from collections import defaultdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from experiments import go_pairs
from leads_jax import embedding, go
from leads_jax.cli.runtime import Parser, run, use_compilation_cache
from leads_jax.errors import require
from leads_jax.formats.output import check_outputs
from leads_jax.go import protocols
from leads_jax.go.methods.interface import Scorer
from leads_jax.go.methods.transe import training_graph
from leads_jax.go.ranking import TOP
from leads_jax.go.sparse import without
from leads_jax.go.splits import SCENARIO_DEPTHS, scenario

METHODS = {"TransE": "transe", "TransE+TPR": "transe-tpr", "frequency": "frequency"}
COUNTS = "Triples"
PAPER = "Paper protocol (against 100 random entities): MRR / Hits@10"
UNTRAINED = "The same, without the test triples that TransE+TPR trains on"
NOVEL = "Novel protocol (test triples not implied before, against all terms): MRR / Hits@10"


class ImpliedFrequency(go.Model):
    """Term frequency with ancestors counted too, as the paper's scenarios count them."""

    def scorer(self, query: go.Release, terms: np.ndarray, depth: int) -> Scorer:
        scores = self.release.implied.sum(axis=0)[terms]
        return lambda genes: np.tile(scores, (genes.stop - genes.start, 1))


def study(pair: go_pairs.Pair, scenarios: list[str], seed: int, **sizes: Any) -> dict[str, list]:
    """One row of each table for each scenario."""
    earlier, later = pair.earlier, pair.later
    splits = {name: scenario(earlier, later, name, seed) for name in scenarios}
    unimplied = {name: without(split.test, earlier.implied) for name, split in splits.items()}
    require(all(new.nnz for new in unimplied.values()), f"{later.source}: nothing new to test on")
    rows: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    models = {
        label: pair.model(go.Settings(method, seed=seed, **sizes))
        for label, method in METHODS.items()
    }
    models["frequency, implied"] = ImpliedFrequency(earlier, go.Settings("frequency"), {})
    for label, model in models.items():
        novel = protocols.rank_targets(model, later, unimplied)
        for name in scenarios:
            paper = protocols.paper(model, later, name, seed=seed)
            found = {PAPER: paper["all"], UNTRAINED: paper["untrained"], NOVEL: novel[name]}
            for table, metrics in found.items():
                rows[table, name] |= {"n": metrics["n"], label: _two(metrics)}
            rows[PAPER, name]["trained on"] = 1 - paper["untrained"]["n"] / paper["all"]["n"]
            if model.settings.method != "frequency":
                graph = training_graph(earlier, model.settings)
                rows[COUNTS, name][f"train, {label}"] = len(graph.triples)
    tables = defaultdict(list)
    for name, split in splits.items():
        rows[COUNTS, name] |= {"valid (unused)": split.validation.nnz, "test": split.test.nnz}
        all_tied = embedding.Ranks(np.array([0]), np.array([protocols.RIVALS + 1]))
        rows[PAPER, name]["chance"] = _two(embedding.rank_metrics(all_tied))
        rows[NOVEL, name]["chance"] = _chance(earlier, unimplied[name])
        for table in (COUNTS, PAPER, UNTRAINED, NOVEL):
            tables[table].append({"pair": pair.name, "scenario": name} | rows[table, name])
    return tables


def _two(metrics: dict[str, float]) -> tuple[float, float]:
    return metrics["mrr"], metrics["hits@10"]


def _chance(earlier: go.Release, targets: csr_array) -> tuple[float, float]:
    """MRR and Hits@10 of each aspect's terms in a random order, of which `TOP` are listed."""
    aspects = earlier.ontology.aspects
    sizes = np.bincount(aspects[earlier.vocabulary])[aspects[targets.indices]]
    harmonic = np.cumsum(1 / np.arange(1, TOP + 1))[np.minimum(sizes, TOP) - 1]
    return float(np.mean(harmonic / sizes)), float(np.mean(np.minimum(sizes, 10) / sizes))


def main(argv: list[str] | None = None) -> None:
    parser = Parser(description=__doc__)
    parser.add_argument(
        "--scenario", nargs="+", choices=SCENARIO_DEPTHS, default=list(SCENARIO_DEPTHS)
    )
    parser.add_argument("--epochs", type=int, default=0, help="default: as in go train")
    parser.add_argument(
        "--quick",
        action=argparse.BooleanOptionalAction,
        help="a quarter of the negatives (default: only for the embedded pair)",
    )
    go_pairs.add_flags(parser)
    args = parser.parse_args(argv)
    check_outputs([args.json], [path for pair in go_pairs.files(args) for path in pair])
    quick = not (args.pair or args.data) if args.quick is None else args.quick
    sizes = {"epochs": args.epochs} | (go_pairs.QUICK if quick else {})
    use_compilation_cache()
    tables: dict[str, list] = defaultdict(list)
    for pair in go_pairs.pairs(args):
        for title, rows in study(pair, args.scenario, args.seed, **sizes).items():
            tables[title] += rows
    go_pairs.report(tables, args.json)


if __name__ == "__main__":
    sys.exit(run(main))
