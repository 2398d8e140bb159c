import jax
import numpy as np
import optax
import pytest

from leads_jax.embedding.negatives import draw_like, make_pools
from leads_jax.embedding.sparse import init_table, row_adagrad, row_sgd, update_rows
from leads_jax.errors import InputError


def batches(rows):
    """Ids with repeats and with padding, which is `rows`."""
    rng = np.random.default_rng(0)
    return rng.integers(rows + 1, size=(6, 12)), rng.normal(size=(6, 12, 3)).astype(np.float32)


def sparse_run(start, optimizer):
    def advance(table, batch):
        return update_rows(table, *batch, optimizer), None

    run = jax.jit(lambda: jax.lax.scan(advance, init_table(start, optimizer), batches(len(start))))
    return run()[0].rows


def dense_gradients(rows):
    for ids, gradients in zip(*batches(rows), strict=True):
        dense = np.zeros((rows + 1, 3), np.float32)
        np.add.at(dense, ids, gradients)
        yield dense[:-1]


@pytest.mark.parametrize("rows", [7, 20])
@pytest.mark.parametrize("optimizer", [optax.sgd, optax.adagrad, row_adagrad, row_sgd])
def test_equal_to_the_dense_update(optimizer, rows):
    table = start = np.random.default_rng(1).normal(size=(rows, 3)).astype(np.float32)
    state, update = optimizer(0.1).init(table), jax.jit(optimizer(0.1).update)
    for gradient in dense_gradients(rows):
        change, state = update(gradient, state, table)
        table = table + np.asarray(change)
    np.testing.assert_allclose(sparse_run(start, optimizer(0.1)), table, atol=1e-6)


@pytest.mark.parametrize("rows", [11, 20])
def test_adam_moves_only_the_rows_of_a_batch(rows):
    table, first, second = np.zeros((3, rows, 3))
    for count, gradient in enumerate(dense_gradients(rows), 1):
        hit = gradient.any(axis=1)
        first[hit] = 0.9 * first[hit] + 0.1 * gradient[hit]
        second[hit] = 0.999 * second[hit] + 0.001 * gradient[hit] ** 2
        scale = np.sqrt(second[hit] / (1 - 0.999**count)) + 1e-8
        table[hit] -= 0.1 * first[hit] / (1 - 0.9**count) / scale
    found = sparse_run(np.zeros((rows, 3), np.float32), optax.adam(0.1))
    np.testing.assert_allclose(found, table, atol=1e-5)


def test_row_adagrad_worked_on_paper():
    change, total = row_adagrad(0.5).update(np.array([[1.0, 7], [0, 0]]), np.array([75.0, 0]))
    np.testing.assert_allclose(total, [100, 0])
    np.testing.assert_allclose(change, [[-0.05, -0.35], [0, 0]], rtol=1e-5)


def test_negatives_keep_the_type_and_follow_the_tickets():
    pools = make_pools(["term", "gene", "term", "gene", "term"], [1, 2, 0, 2, 3])
    bits = np.arange(400, dtype=np.uint32)
    drawn = jax.jit(draw_like)(bits, np.array([[2], [1]]), pools)
    counts = [np.bincount(row, minlength=5).tolist() for row in np.asarray(drawn)]
    assert counts == [[100, 0, 0, 0, 300], [0, 200, 0, 200, 0]]
    with pytest.raises(InputError, match="every type"):
        make_pools([0, 1], [1, 0])
