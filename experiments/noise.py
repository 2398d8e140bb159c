"""Does subsampling resist wrong labels? Some training genomes are given another's pathways."""

import sys
from dataclasses import replace
from functools import partial

import jax
import numpy as np

from experiments.study import PAPERS, Panel, Study, main
from leads_jax import multilabel


def job(study: Study, name: str, share: float, seed: int) -> dict[str, float]:
    data, rng = study.data, np.random.default_rng(seed)
    wrong = rng.random(len(data.y)) < share
    y = np.where(wrong[:, None], rng.permutation(data.y), data.y)
    run = multilabel.fit(
        jax.random.key(seed), data.x, y, replace(multilabel.PAPER, acquisition=name)
    )
    return data.score_run(run) | {"wrong_among_chosen": float(wrong[run.chosen].mean())}


def body(study: Study) -> None:
    for name in (*PAPERS, "balanced", "random", "full"):
        for share in (0.0, 0.2):
            study.measure(partial(job, study, name, share), acquisition=name, wrong=share)
    panels = [Panel("acquisition", y, "wrong") for y in ("f1", "wrong_among_chosen")]
    study.finish(["acquisition", "wrong"], panels)


if __name__ == "__main__":
    sys.exit(main("noise", __doc__, body))
