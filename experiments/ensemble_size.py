"""The paper's Fig. 5: F1 and time against the number of members."""

import argparse
import sys
from dataclasses import replace

from experiments.study import Panel, Study, main
from leads_jax.multilabel import PAPER


def flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--acq", nargs="+", default=["npsp", "random"])
    parser.add_argument("--members", nargs="+", type=int, default=[1, 2, 3, 5, 10, 20, 50])


def body(study: Study) -> None:
    for members in study.args.members:
        for name in study.args.acq:
            if members > 1 or name not in ("mi", "vr"):
                settings = replace(PAPER, acquisition=name, members=members)
                study.measure(study.fit(settings), acquisition=name, members=members)
    panels = [Panel("members", y, "acquisition", log=True) for y in ("f1", "seconds")]
    study.finish(["acquisition", "members"], panels)


if __name__ == "__main__":
    sys.exit(main("ensemble_size", __doc__, body, flags))
