"""Ranking and leADS shared by several processes, on random data. Start it once for each:

python -m experiments.benchmarks.cluster --coordinator HOST:PORT --processes 2 --process 0
python -m experiments.benchmarks.cluster    # one process, to compare with
"""

import sys
from functools import partial
from typing import get_args

import jax
import numpy as np

from experiments.benchmarks.figures import report, seconds
from leads_jax import embedding, multilabel
from leads_jax.arrays.sharding import device_mesh
from leads_jax.cli.runtime import Parser, run
from leads_jax.multilabel.loop import Split


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--coordinator", metavar="HOST:PORT", help="where process 0 listens")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--process", type=int, default=0, help="this one's number, from 0")
    args = parser.parse_args()
    if args.coordinator:
        jax.distributed.initialize(
            args.coordinator,
            args.processes,
            args.process,
            coordinator_bind_address=args.coordinator,
            cluster_detection_method="deactivate",
        )
    mesh, rng = device_mesh() if args.coordinator else None, np.random.default_rng(0)

    tables = (rng.standard_normal(shape, np.float32) for shape in ((40_000, 128), (1, 10, 128)))
    score = embedding.order_scorer(embedding.Embeddings(*tables))
    triples = rng.integers((40_000, 10, 40_000), size=(6000, 3))
    jobs: dict[str, partial] = {}
    jobs["ranking"] = partial(embedding.rank, score, triples[:, :2], triples[:, 2], mesh=mesh)
    x = rng.random((2000, 2500)) < 0.3
    settings = multilabel.Settings(members=2, min_steps=64, batch_size=256)
    fit = partial(multilabel.fit, jax.random.key(0), x, x[:, :1000], settings, mesh=mesh)
    for split in get_args(Split) if mesh else ["labels"]:
        jobs["leADS" + f" by {split}" * bool(mesh)] = partial(fit, split=split)

    results = {}
    for name, job in jobs.items():
        job()
        results[f"{name}, after compilation, s"] = seconds(job)
    if jax.process_index() == 0:
        report(results, None)


if __name__ == "__main__":
    sys.exit(run(main))
