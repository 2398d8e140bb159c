"""λ by cross-validation on the training genomes, grouped by genus. Each seed takes another fold."""

import sys
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np

from experiments.pathway_data import summarise
from experiments.study import Panel, Study, main
from leads_jax import multilabel
from leads_jax.errors import require

_VALUES = (0.01, 0.1, 1.0, 3.0, 10.0, 30.0, 100.0)


def job(study: Study, groups: Any, seed: int) -> list[dict[str, float]]:
    data, folds = study.data, max(study.args.seeds, 2)
    genera, genus = np.unique(data.genera, return_inverse=True)
    require(len(genera) >= folds, f"{folds} folds need as many genera")
    held = np.random.default_rng(0).permutation(len(genera))[genus] % folds == seed
    x, y = data.x[~held], data.y[~held]

    def one(value: float) -> dict[str, float]:
        settings = replace(multilabel.PAPER, l21=value, groups=groups, acquisition="random")
        params = multilabel.fit(jax.random.key(seed), x, y, settings).params
        scores = summarise(data.y[held], multilabel.predict(params, data.x[held]) >= 0.5)
        return {"lambda": value, "zeros": float(np.mean(params.weights == 0))} | scores

    return multilabel.sweep(one, _VALUES)


def body(study: Study) -> None:
    for groups in ("label", "feature"):
        study.measure(partial(job, study, groups), norm=f"per {groups}", folds=study.args.seeds)
    panels = [Panel("lambda", y, "norm", log=True) for y in ("f1", "macro_f1", "zeros")]
    study.finish(["norm", "folds", "lambda"], panels)


if __name__ == "__main__":
    sys.exit(main("penalty", __doc__, body))
