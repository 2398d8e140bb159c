"""Do the Eq. 2.1 features help? pathway2vec's vectors beside random ones and none."""

import argparse
import sys
from functools import cache, partial
from typing import Any

import numpy as np

from experiments.pathway_data import summarise
from experiments.study import Panel, Study, main
from leads_jax import multilabel, pathways
from leads_jax.pathways.evaluation import as_matrix
from leads_jax.workflows.training_data import add_embeddings


def flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--embeddings", default="pathway2vec", metavar="FILE")
    parser.add_argument("--equations", metavar="FILE", help="for pathway2vec; default: ModelSEED's")


def body(study: Study) -> None:
    data, args = study.data, study.args

    @cache
    def learnt() -> Any:
        inputs: dict[str, Any] = {"sources": {}, "definitions": data.definitions}
        return add_embeddings(inputs, args.embeddings, args.equations, 0, None)["embeddings"]

    def job(preset: str, kind: str, seed: int) -> dict[str, float]:
        ecs, vectors = learnt()
        if kind == "random":
            vectors = np.random.default_rng(seed).normal(0, vectors.std(), vectors.shape)
        model = data.model(
            definitions=None,
            settings=multilabel.settings_for(preset),
            embeddings=None if kind == "none" else (ecs, vectors),
            seed=seed,
        )
        calls = as_matrix(data.test.labels, pathways.predict(model, data.test.ecs).calls)
        return summarise(data.test.labels.values.toarray(), calls)

    for preset in ("paper", "plain"):
        for kind in ("none", "random", "learnt"):
            study.measure(partial(job, preset, kind), preset=preset, vectors=kind)
    study.finish(["preset", "vectors"], [Panel("vectors", y, "preset") for y in ("f1", "macro_f1")])


if __name__ == "__main__":
    sys.exit(main("embeddings", __doc__, body, flags))
