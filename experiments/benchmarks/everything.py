"""Time the functions, commands and experiments, cold and warm, on three sizes of made-up input.

A cold command starts with an empty compilation cache, and a warm one repeats it. A cold function
is the first call in a new process, and a warm one is the second.
"""

import argparse
import json
import lzma
import re
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from experiments.benchmarks.process import timed
from leads_jax.cli.runtime import Parser, run
from leads_jax.datasets import worm
from leads_jax.formats.output import write_table

SIZES = {"tiny": 0.01, "usual": 1, "large": 10}
_OBO = shlex.quote(str(worm.ONTOLOGY))
_DEFINED = "--definitions {}/map.tsv"
_TABLES = "--ec {}/ec.tsv --labels {}/labels.tsv"
_STUDIES = (
    "selection",
    "sensitivity",
    "ensemble_size",
    "penalty",
    "noise",
    "votes",
    "distribution",
    "curated",
    "communities",
)
#: Arguments of `python -m`. Later commands use what earlier ones write.
COMMANDS = {
    "--help": "leads_jax --help",
    "pathways train": f"leads_jax pathways train {_TABLES} {_DEFINED} --out {{}}/p",
    "pathways train, paper": f"leads_jax pathways train {_TABLES} --preset paper --out {{}}/paper",
    "pathways select": f"leads_jax pathways select {_TABLES}",
    "pathways predict": "leads_jax pathways predict {}/ec.tsv --model {}/p --out {}/calls.tsv",
    "pathways evaluate": "leads_jax pathways evaluate --truth {}/labels.tsv --calls {}/calls.tsv",
    "info": "leads_jax info {}/p",
    "go train": f"leads_jax go train --ontology {_OBO} --annotations {{}}/earlier.gaf --out {{}}/g",
    "go predict": "leads_jax go predict --model {}/g",
    "go evaluate": "leads_jax go evaluate --model {}/g --later {}/later.gaf",
    "kg train": "leads_jax kg train --train {}/train.tsv --epochs 5 --out {}/k",
    "kg evaluate": "leads_jax kg evaluate --model {}/k --test {}/test.tsv",
    "kg predict": "leads_jax kg predict --model {}/k --query e0 r0 ?",
    "experiments.pathway": f"experiments.pathway {_TABLES}",
    "experiments.go": f"experiments.go --pair {_OBO} {{}}/earlier.gaf {{}}/later.gaf",
    **{
        f"experiments.{name}": f"experiments.{name} {_TABLES} {_DEFINED} --seeds 1 --out {{fresh}}"
        for name in _STUDIES
    },
}


def make_inputs(folder: Path, scale: float) -> None:
    """At a scale of 1: 10,000 genomes, the worm's genes, and 100,000 triples."""
    from leads_jax.datasets.simulated import simulate

    data, definitions = simulate(genomes=int(10_000 * scale), ecs=2560, pathways=860)
    for name, table in {"ec": data.ecs, "labels": data.labels}.items():
        cells = pl.DataFrame(table.values.astype("u1").toarray(), table.columns, orient="row")
        write_table(data.genomes.select("genome").hstack(cells), folder / f"{name}.tsv")
    write_table(definitions.steps.select("pathway", ec="reaction"), folder / "map.tsv")
    for name, path in {"earlier": worm.EARLIER, "later": worm.LATER}.items():
        rows = [
            line.split("\t") for line in lzma.decompress(path.read_bytes()).decode().splitlines()
        ]
        rows = [row for row in rows if len(row) > 9 and (scale >= 1 or row[1].endswith("1"))]
        copies = (
            [row[0], f"{row[1]}.{n}", *row[2:]] for n in range(int(scale) or 1) for row in rows
        )
        (folder / f"{name}.gaf").write_text("".join("\t".join(row) + "\n" for row in copies))
    rng, n = np.random.default_rng(0), int(100_000 * scale)
    ids = pl.DataFrame(
        rng.integers([n // 3, 10, n // 3], size=(n, 3)), ["head", "relation", "tail"]
    )
    ids[0, "head"] = 0
    triples = ids.select(
        head=pl.format("e{}", "head"),
        relation=pl.format("r{}", "relation"),
        tail=pl.format("e{}", "tail"),
    )
    write_table(triples, folder / "train.tsv")
    write_table(triples.tail(n // 30), folder / "test.tsv")


def functions(folder: Path) -> dict[str, Callable[[], Callable[[], Any]]]:
    """For each function, what prepares its arguments and returns the call to time."""
    from dataclasses import replace
    from functools import partial

    import jax

    from leads_jax import go, kg, multilabel, pathways

    key = jax.random.key(0)
    ecs = cache(partial(pathways.read_ec_table, folder / "ec.tsv"))
    labels = partial(pathways.read_label_table, folder / "labels.tsv")
    release = partial(go.read_release, folder / "earlier.gaf", go.read_ontology(worm.ONTOLOGY))
    triples = partial(kg.read_triples, folder / "train.tsv")

    def fit() -> Callable[[], multilabel.Run]:
        return partial(multilabel.fit, key, ecs().values.sign(), labels().values)

    return {
        "pathways.read_enzymes": lambda: partial(pathways.read_enzymes, folder / "ec.tsv"),
        "multilabel.fit": fit,
        "multilabel.predict": lambda: partial(multilabel.predict, fit()().params, ecs().values),
        "pathways.train": lambda: partial(pathways.train, ecs(), labels()),
        "pathways.predict": lambda: partial(pathways.predict, pathways.load(folder / "p"), ecs()),
        "go.read_release": lambda: release,
        "go.train": lambda: partial(go.train, release()),
        "go.suggest": lambda: partial(go.suggest, go.load(folder / "g")),
        "kg.train": lambda: partial(kg.train, triples(), replace(kg.DEFAULTS["softmax"], epochs=5)),
        "kg.evaluate": lambda: partial(
            kg.evaluate, kg.load(folder / "k"), kg.read_triples(folder / "test.tsv")
        ),
    }


def time_function(folder: Path, name: str, repeats: int) -> None:
    call, seconds = functions(folder)[name](), []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    (folder / "seconds.json").write_text(json.dumps(seconds))


def main(args: argparse.Namespace) -> None:
    repeats = 1 if args.cold else 2
    if args.child:
        return time_function(Path(args.child[0]), args.child[1], repeats)
    print("job", "size", "cold_s", "warm_s", "peak_gb", sep="\t")
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            make_inputs(folder, SIZES[size])
            for name in filter(re.compile(args.only).search, [*COMMANDS, *functions(folder)]):
                caches = {"LEADS_JAX_CACHE": tempfile.mkdtemp(dir=folder)}
                if name in COMMANDS:
                    costs = [
                        timed(
                            [
                                sys.executable,
                                "-m",
                                *(
                                    word.format(folder, fresh=tempfile.mkdtemp(dir=folder))
                                    for word in shlex.split(COMMANDS[name])
                                ),
                            ],
                            caches,
                        )
                        for _ in range(repeats)
                    ]
                    seconds = [cost.seconds for cost in costs]
                else:
                    child = [*sys.argv[1:], "--child", folder, name]
                    costs = [timed([sys.executable, "-m", __spec__.name, *child])]
                    seconds = json.loads((folder / "seconds.json").read_text())
                times = [f"{value:.2f}" for value in seconds] + [""] * args.cold
                print(
                    name,
                    size,
                    *times,
                    f"{max(cost.gigabytes for cost in costs):.2f}",
                    sep="\t",
                    flush=True,
                )


if __name__ == "__main__":
    parser = Parser(prog="python -m experiments.benchmarks.everything", description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", default="", metavar="REGEX", help="include the jobs that train")
    parser.add_argument("--cold", action="store_true", help="skip the warm runs")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    sys.exit(run(lambda: main(arguments)))
