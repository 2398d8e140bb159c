"""The paper's Fig. 4: the effect of k, and of the share of the genomes that is kept."""

import sys
from dataclasses import replace

from experiments.study import PAPERS, Panel, Study, main
from leads_jax.multilabel import PAPER


def body(study: Study) -> None:
    for name in ("vr", "npsp"):
        for k in (5, 15, 30, 50, 100):
            study.measure(study.fit(replace(PAPER, acquisition=name, k=k)), acquisition=name, k=k)
    for name in (*PAPERS, "random", "full"):
        for share in (1.0,) if name == "full" else (0.3, 0.5, 0.7):
            settings = replace(PAPER, acquisition=name, fraction=share)
            study.measure(study.fit(settings), acquisition=name, fraction=share)
    panels = [("k", "f1"), ("fraction", "f1"), ("fraction", "macro_f1")]
    study.finish(["acquisition", "k", "fraction"], [Panel(x, y, "acquisition") for x, y in panels])


if __name__ == "__main__":
    sys.exit(main("sensitivity", __doc__, body))
