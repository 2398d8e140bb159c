"""The three votes, and one that weights each member by how well it knows the label."""

import sys
from functools import partial
from typing import Any

import jax
import numpy as np

from experiments.study import Panel, Study, main
from leads_jax import multilabel


def job(study: Study, seed: int) -> list[dict[str, Any]]:
    data = study.data
    params = multilabel.fit(jax.random.key(seed), data.x, data.y, multilabel.PAPER).params
    members = multilabel.member_probabilities(params, data.test_x)
    voted = {rule: multilabel.vote(members, rule) for rule in ("mean", "min", "max")}
    voted["weighted"] = multilabel.vote(members, "mean", multilabel.skill(params, data.x, data.y))
    return [{"vote": rule} | data.score(np.asarray(p)) for rule, p in voted.items()]


def body(study: Study) -> None:
    study.measure(partial(job, study))
    study.finish(["vote"], [Panel("vote", "f1"), Panel("vote", "macro_f1")])


if __name__ == "__main__":
    sys.exit(main("votes", __doc__, body))
