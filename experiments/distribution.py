"""The pathways and genera that a selection keeps: Fig. 1, and supplement Figs. 6 to 10."""

import sys
from collections import Counter
from functools import partial
from typing import Any

import jax
import numpy as np

from experiments.study import PAPERS, Panel, Study, main
from leads_jax import multilabel


def job(study: Study, name: str, seed: int) -> list[dict[str, Any]]:
    data, rows = study.data, np.arange(len(study.data.x))
    if name != "full":
        settings = multilabel.settings_for(
            None if name == "balanced" else "paper", acquisition=name
        )
        rows = multilabel.fit(jax.random.key(seed), data.x, data.y, settings).chosen
    before, after = data.y.sum(0), data.y[rows].sum(0)
    bands = [band for band in np.array_split(np.argsort(before), 10) if len(band)]
    kept = Counter(data.genera[rows])
    return [
        {
            "genomes_with_pathway": float(before[band].mean()),
            "share_kept": float(after[band].sum() / before[band].sum()),
        }
        for band in bands
    ] + [
        {"genus": str(genus), "share_kept": kept[genus] / count}
        for genus, count in Counter(data.genera).most_common(12)
    ]


def body(study: Study) -> None:
    for name in (*PAPERS, "balanced", "random", "full"):
        study.measure(partial(job, study, name), acquisition=name)
    keys = ["genomes_with_pathway", "genus"]
    study.finish(
        ["acquisition", *keys], [Panel(x, "share_kept", "acquisition", True) for x in keys]
    )


if __name__ == "__main__":
    sys.exit(main("distribution", __doc__, body))
