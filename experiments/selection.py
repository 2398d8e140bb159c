"""Which 30% of the genomes is best to train on? Each subset trains a new model from scratch."""

import sys
from functools import partial

import jax
import numpy as np

from experiments.study import PAPERS, Panel, Study, main
from leads_jax import multilabel


def job(study: Study, name: str, seed: int) -> dict[str, float]:
    data, key = study.data, jax.random.key(seed)
    rows = np.random.default_rng(seed).permutation(len(data.x))
    if name == "random":
        rows = rows[: round(0.3 * len(rows))]
    elif name != "full":
        settings = multilabel.settings_for("paper" if name in PAPERS else None, acquisition=name)
        rows = multilabel.fit(key, data.x, data.y, settings).chosen
    return data.score_run(multilabel.fit(key, data.x[rows], data.y[rows])) | {
        "pathways_lost": int(np.sum(~data.y[rows].any(0))),
        "genera": len(set(data.genera[rows])),
        "pathways_per_genome": float(data.y[rows].sum(1).mean()),
    }


def body(study: Study) -> None:
    for name in ("random", *PAPERS, "balanced", "full"):
        study.measure(partial(job, study, name), subset=name)
    study.finish(["subset"], [Panel("subset", y) for y in ("macro_f1", "f1", "pathways_lost")])


if __name__ == "__main__":
    sys.exit(main("selection", __doc__, body, seeds=5))
