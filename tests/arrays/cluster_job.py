"""One process of the test's cluster: `cluster_job.py NUMBER FOLDER`."""

import sys
from pathlib import Path

import jax
import numpy as np

from leads_jax import embedding, multilabel
from leads_jax.arrays.sharding import device_mesh


def ranking(mesh):
    rng = np.random.default_rng(0)
    model = embedding.Embeddings(*(rng.normal(size=s).astype("f") for s in ((50, 8), (2, 3, 8))))
    triples = rng.integers((50, 6, 50), size=(301, 3))
    score, queries = embedding.scorer(model), triples[:, :2]
    excluded = embedding.known_answers(queries, triples)
    ranks = embedding.rank(embedding.order_scorer(model), queries, triples[:, 2], excluded, mesh)
    return [*ranks, *embedding.top_k(score, queries, 5, excluded, mesh)]


def leads(mesh, split, **changes):
    """Seven labels, which two devices cannot share evenly."""
    rng = np.random.default_rng(0)
    x = rng.random((200, 10)) < 0.4
    y = x @ rng.normal(size=(10, 7)) > 0
    settings = multilabel.Settings(members=2, rounds=2, batch_size=16, min_steps=20, **changes)
    run = multilabel.fit(jax.random.key(0), x, y, settings, mesh=mesh, split=split)
    return [*run.params, np.sort(run.chosen), run.history.loss]


def results(mesh):
    by_members = leads(mesh, "members", labels=4, acquisition="entropy", l21=0.1, groups="label")
    return [*ranking(mesh), *by_members, *leads(mesh, "labels"), *leads(mesh, "samples")]


if __name__ == "__main__":
    jax.distributed.initialize(
        "127.0.0.1:7450",
        num_processes=2,
        process_id=int(sys.argv[1]),
        coordinator_bind_address="127.0.0.1:7450",
        cluster_detection_method="deactivate",
        initialization_timeout=60,
    )
    assert (jax.device_count(), jax.local_device_count()) == (2, 1)
    np.savez(Path(sys.argv[2], sys.argv[1]), *results(device_mesh()))
