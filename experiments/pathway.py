"""leADS with the paper's settings, beside the random and full-data controls."""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import jax
import numpy as np

from experiments import pathway_data
from leads_jax import multilabel
from leads_jax.cli.leads_flags import ACQUISITIONS, add_settings, given_settings
from leads_jax.cli.runtime import Parser, progress, run, use_compilation_cache
from leads_jax.errors import require
from leads_jax.formats.output import check_outputs, open_output

_COLUMNS = ("hamming", "precision", "recall", "f1", "macro_f1", "seconds")


def compare(args: argparse.Namespace) -> None:
    check_outputs([args.json], pathway_data.files(args))
    require(args.seeds >= 1, f"--seeds must be 1 or more, not {args.seeds}")
    asked = [name for names in args.acq or ["vr"] for name in names.split(",")]
    settings = {
        name: multilabel.settings_for(
            args.preset or "paper", acquisition=name, **given_settings(args)
        )
        for name in (*asked, "random", "full")
    }
    use_compilation_cache()
    data = pathway_data.load(args)
    (genomes, ecs), labels = data.x.shape, data.y.shape[1]
    print(f"{data.name}: {genomes} training and {len(data.test_x)} test genomes,", end=" ")
    print(f"{ecs} ECs, {labels} pathways")
    print(f"{'acquisition':18}", *(f"{name:>9}" for name in _COLUMNS), "  pathways kept")
    runs: list[dict[str, Any]] = []
    for name, chosen in settings.items():
        for seed in range(args.seeds):
            start = time.perf_counter()
            with progress(f"{name}, seed {seed}") as report:
                fitted = multilabel.fit(
                    jax.random.key(seed), data.x, data.y, chosen, progress=report
                )
            seconds = time.perf_counter() - start
            history = {key: values.tolist() for key, values in fitted.history._asdict().items()}
            found = {"seconds": seconds, "history": history, "settings": asdict(chosen)}
            runs.append({"acquisition": name, "seed": seed} | data.score_run(fitted) | found)
        own = runs[-args.seeds :]
        values = np.array([[one[column] for column in _COLUMNS] for one in own])
        kept = np.mean([one["history"]["labels_kept"][-1] for one in own])
        print(f"{name:18}", *(f"{v:9.4f}" for v in values.mean(0)), f"{kept:15.0f}", flush=True)
        if args.seeds > 1:
            print(f"{'  ±':18}", *(f"{v:9.4f}" for v in values.std(0, ddof=1)))
    if args.json:
        statistics = multilabel.metrics.statistics(data.problem.counts, data.y)
        with open_output(args.json) as stream:
            result = {"data": data.name, "statistics": statistics, "runs": runs}
            stream.write(json.dumps(result, indent=1).encode())


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m experiments.pathway", description=__doc__)
    parser.add_argument("--acq", nargs="+", action="extend", help=f"{ACQUISITIONS} (default: vr)")
    parser.add_argument("--seeds", type=int, default=1, help="how many (default: 1)")
    parser.add_argument("--json", "--out", metavar="FILE", help="also write every run here")
    pathway_data.add_flags(parser)
    add_settings(parser)
    args = parser.parse_args(argv)
    return run(lambda: compare(args))


if __name__ == "__main__":
    sys.exit(main())
