"""One process of the test's cluster: `cluster_job.py NUMBER FOLDER`."""

import sys
from functools import partial
from pathlib import Path

import jax
import numpy as np

from leads_jax import embedding
from leads_jax.arrays.sharding import collect, device_mesh, place
from leads_jax.multilabel import training
from leads_jax.multilabel.objective import Penalty
from leads_jax.multilabel.proximal import proximal


def ranking(mesh):
    rng = np.random.default_rng(0)
    model = embedding.Embeddings(*(rng.normal(size=s).astype("f") for s in ((50, 8), (2, 3, 8))))
    triples = rng.integers((50, 6, 50), size=(301, 3))
    score, queries = embedding.scorer(model), triples[:, :2]
    excluded = embedding.known_answers(queries, triples)
    ranks = embedding.rank(score, queries, triples[:, 2], excluded, mesh)
    return [*ranks, *embedding.top_k(score, queries, 5, excluded, mesh)]


def leads_steps(mesh, by):
    rng = np.random.default_rng(0)
    x, y = (np.float32(rng.random((2, 16, width)) < 0.4) for width in (10, 6))
    batch = training.Batch(x, y, np.ones((2, 16), np.float32))
    state = jax.jit(training.init, static_argnums=(0, 1, 2))(proximal(0.1), 2, 10, np.full(6, 0.4))
    state = collect(state)
    if by == "members":
        state, batch = place((state, batch), mesh, 0)
    elif by == "samples":
        batch = place(batch, mesh, 1)
    else:
        state = state._replace(params=place(state.params, mesh, 1))
        batch = batch._replace(y=place(y, mesh, 2))
    step = jax.jit(
        partial(training.step, optimizer=proximal(0.1), penalty=Penalty(0.1), samples=16)
    )
    for _ in range(3):
        state, _ = step(jax.random.key(0), state, batch)
    if mesh and by != "samples":
        assert state.params.weights.addressable_shards[0].data.size == 2 * 6 * 10 // mesh.size
    return collect(state.params)


def results(mesh):
    ways = ("members", "labels", "samples")
    return [*ranking(mesh), *(array for by in ways for array in leads_steps(mesh, by))]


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
