"""leADS's fits beside XGBoost and liblinear, its step beside NumPy, sweeps, and one prediction.

Each figure comes from a new process with an empty compilation cache.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmarks.process import timed
from leads_jax.cli.runtime import Parser, run

Figures = dict[str, float]


def tables(folder: Path, part: str) -> tuple[Any, Any]:
    from leads_jax.formats.counts import match_samples, read_ec_table, read_label_table

    ecs = read_ec_table(folder / f"{part}_ec.tsv.gz")
    return match_samples(ecs, read_label_table(folder / f"{part}_pathways.tsv.gz"))


def ours(folder: Path, preset: str, **changes: Any) -> Figures:
    import optax  # noqa: F401  Neither side's time includes imports.

    from leads_jax import multilabel, pathways
    from leads_jax.workflows.training_data import gather

    train, (test, truth) = tables(folder, "train"), tables(folder, "test")
    known = gather(definitions="gapseq")
    known["definitions"] = known["definitions"] if preset == "guided" else None
    settings = multilabel.settings_for(preset, **changes)
    seconds, model = clock(lambda: pathways.train(*train, **known, settings=settings))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    f1 = pathways.evaluate(truth, pathways.predict(model, test).calls)["f1"]
    return {"seconds": seconds, "f1": f1, "fit_gb": peak}


def peer(folder: Path, name: str) -> Figures:
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.multiclass import OneVsRestClassifier
    from xgboost import XGBClassifier

    (x, y), (test, truth) = tables(folder, "train"), tables(folder, "test")
    assert (x.columns, y.columns) == (test.columns, truth.columns)
    if name == "xgboost":
        model = XGBClassifier(n_estimators=22, max_depth=4, max_bin=2, tree_method="hist")
    else:
        one = LogisticRegression(l1_ratio=1, solver="liblinear", C=1, tol=0.01)
        model = OneVsRestClassifier(one, n_jobs=-1)
    features, labels = csr_matrix(x.values.sign()), y.values.toarray().astype(int)
    seconds, _ = clock(lambda: model.fit(features, labels))
    calls = model.predict(csr_matrix(test.values.sign()))
    return {"seconds": seconds, "f1": f1_score(truth.values.toarray(), calls, average="samples")}


def step(folder: Path) -> Figures:
    """The default optimiser's step at batch 256, on all the ECs and pathways."""
    import jax

    from leads_jax import multilabel as ml

    x, y = (table.values.sign().toarray()[: 16 * 256] for table in tables(folder, "train"))
    shape = (16, 1, 256, -1)
    batches = ml.Batch(
        *jax.device_put(((x - x.mean(0)).reshape(shape), y.reshape(shape), np.ones(shape[:3], "f")))
    )
    optimizer, penalty = ml.proximal(0.01, 50.0), ml.Penalty(l1=2.0, groups=None)
    one = partial(ml.step, jax.random.key(0), optimizer=optimizer, penalty=penalty, samples=len(x))
    steps = jax.jit(partial(jax.lax.scan, one), donate_argnums=0)
    state = ml.init(optimizer, 1, x.shape[1], y.mean(0).clip(1e-4, 0.999))
    square, ours, numpy = np.ones((3000, 3000), np.float32), [], []
    for _ in range(7):
        seconds, (state, _) = clock(
            partial(lambda s: jax.block_until_ready(steps(s, batches)), state)
        )
        ours.append(4 * x.size * y.shape[1] / seconds / 1e9)
        numpy.append(2 * 3000**3 / clock(lambda: square @ square)[0] / 1e9)
    return {"gflops": np.median(ours), "numpy_gflops": np.median(numpy)}  # type: ignore[dict-item]


def sweep(folder: Path) -> Figures:
    import jax

    from leads_jax import multilabel as ml
    from leads_jax.pathways.training import as_arrays

    problem, _ = as_arrays(*tables(folder, "train"))
    x, y, compiled = problem.counts.sign().toarray(), problem.y.toarray(), []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, duration_secs, **_: (
            compiled.append(event) if "backend_compile" in event else None
        )
    )

    def fit(value: int) -> Any:
        return ml.fit(jax.random.key(value), x, y, replace(ml.PAPER, l21=value))

    seconds, _ = clock(lambda: ml.sweep(fit, range(1, 9)))
    programs = len(compiled)
    warm, _ = clock(lambda: [fit(value) for value in range(11, 19)])
    later = len(compiled) - programs
    return {
        "seconds": seconds,
        "eight_warm_fits": warm,
        "programs": programs,
        "compiled_later": later,
    }


def commands(folder: Path, genome: Path | None) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        cache = {
            "JAX_COMPILATION_CACHE_DIR": scratch,
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        }
        command, model = [sys.executable, "-m", "leads_jax", "pathways"], f"{scratch}/model"
        given = ["--ec", folder / "train_ec.tsv.gz", "--labels", folder / "train_pathways.tsv.gz"]
        train = timed([*command, "train", *given, "--definitions", "gapseq", "--out", model], cache)
        found = {"train_seconds": train.seconds, "train_gb": train.gigabytes}
        imports = []
        for name, path, repeats in (("test", folder / "test_ec.tsv.gz", 1), ("one", genome, 5)):
            if path:
                job, runs = [*command, "predict", path, "--model", model], []
                for _ in range(repeats + 1):
                    runs.append(timed(job, cache))
                    imports.append(timed([sys.executable, "-c", "import jax"]).seconds)
                found[f"predict_{name}_first"] = runs[0].seconds
                found[f"predict_{name}"], found[f"predict_{name}_gb"] = np.median(runs[1:], 0)
    return found | {"import_jax": float(np.median(imports))}


def clock(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def jobs(args: argparse.Namespace) -> dict[str, Callable[[], Figures]]:
    return {
        "xgboost": partial(peer, args.data, "xgboost"),
        "liblinear": partial(peer, args.data, "liblinear"),
        "paper": partial(ours, args.data, "paper"),
        "plain": partial(ours, args.data, "plain"),
        "guided": partial(ours, args.data, "guided"),
        "step": partial(step, args.data),
        "sweep": partial(sweep, args.data),
        "commands": partial(commands, args.data, args.genome),
    }


def show(name: str, figures: Figures) -> None:
    print(f"{name:10}", *(f"{key} {value:.4g} " for key, value in figures.items()), flush=True)


def main(args: argparse.Namespace) -> None:
    if args.child:
        print(json.dumps(jobs(args)[args.child](), default=float))
        return
    found: dict[str, Figures] = {}
    runs: dict[str, list[Figures]] = {name: [] for name in args.only or jobs(args)}
    clean = {name: value for name, value in os.environ.items() if "COMPILATION_CACHE" not in name}
    for name in [*runs] * args.repeats:
        child = [sys.executable, "-m", str(__spec__.name), *sys.argv[1:], "--child", name]
        done = subprocess.run(child, env=clean, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        runs[name].append(json.loads(done.stdout))
        show(name, runs[name][-1])
    print("Medians")
    for name, own in runs.items():
        found[name] = {key: float(np.median([one[key] for one in own])) for key in own[0]}
        show(name, found[name])
    for name, rival in (
        ("paper", "xgboost"),
        ("plain", "liblinear"),
        ("guided", "xgboost"),
        ("commands", "xgboost"),
    ):
        if name in found and rival in found:
            seconds = found[name].get("seconds") or found[name]["train_seconds"]
            print(f"{name}: {found[rival]['seconds'] / seconds:.1f} times as fast as {rival}")


if __name__ == "__main__":
    parser = Parser(prog="python -m experiments.benchmarks.pathways", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="has train_ec.tsv.gz and the like")
    parser.add_argument("--genome", type=Path, help="one genome's annotations, to predict")
    parser.add_argument("--only", nargs="+", metavar="JOB")
    parser.add_argument("--repeats", type=int, default=3, help="rounds of all jobs (default: 3)")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    sys.exit(run(lambda: main(arguments)))
