"""The paper's Table 1: every method on curated organisms, from genes and from "golden" inputs.

A golden input is built from the answer: it is the sum of the EC rows of the true pathways.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from experiments.study import PAPERS, Panel, Study, main
from leads_jax import multilabel, pathways
from leads_jax.errors import require
from leads_jax.formats.counts import CountTable, match_samples
from leads_jax.pathways.catalogue import build_catalogue
from leads_jax.pathways.evaluation import as_matrix
from leads_jax.pathways.numbering import align


def flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--curated", nargs=2, metavar=("ECS", "PATHWAYS"), help="default: three test genomes"
    )
    parser.add_argument("--preset", default="table1", choices=("table1", "paper"))


def body(study: Study) -> None:
    data = study.data
    require(data.definitions, "this study needs --definitions")
    if study.args.curated:
        genes = pathways.read_ec_table(study.args.curated[0])
        truth = pathways.read_label_table(study.args.curated[1], genes.samples)
        genes, truth = match_samples(genes, truth)
    else:
        genes, truth, _ = data.test.take([True] * min(3, len(data.test_x)))  # type: ignore[arg-type]
    catalogue, _ = build_catalogue(data.definitions, [], {})
    golden = CountTable(
        truth.samples, catalogue.ecs, align(truth, catalogue.pathways) @ catalogue.members
    )

    def job(train: Callable[..., pathways.Model], seed: int) -> list[dict[str, Any]]:
        model, rows = train(seed=seed), []
        inputs = {"golden": golden} | ({} if model.golden else {"genes": genes})
        for name, table in inputs.items():
            calls = as_matrix(truth, pathways.predict(model, table).calls)
            f1 = multilabel.metrics.scores(truth.values.toarray(), calls, 1).f1.tolist()
            rows.append(
                {"input": name, "f1": sum(f1) / len(f1)} | dict(zip(truth.samples, f1, strict=True))
            )
        return rows

    defined = partial(pathways.train, None, None, data.definitions, transfers=data.transfers)
    labelled = partial(data.model, definitions=None)
    study.measure(partial(job, defined), method="definitions")
    study.measure(partial(job, partial(defined, counts=True)), method="definitions, counts")
    for method in ("minpath", "rule"):
        study.measure(partial(job, partial(defined, method=method)), False, method=method)
    study.measure(partial(job, partial(labelled, method="elastic-net")), method="elastic-net")
    for name in (*PAPERS, "random", "full"):
        settings = multilabel.settings_for(study.args.preset, acquisition=name)
        study.measure(partial(job, partial(labelled, settings=settings)), method=f"leADS {name}")
    study.measure(partial(job, data.model), method="default")
    study.finish(["method", "input"], [Panel("method", "f1", "input")])


if __name__ == "__main__":
    sys.exit(main("curated", __doc__, body, flags, seeds=2))
