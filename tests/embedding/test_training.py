from dataclasses import replace
from functools import partial

import jax
import numpy as np
import optax
import pytest

from leads_jax import embedding
from leads_jax.embedding import Settings, Triples, fitting
from leads_jax.errors import DivergedError, InputError

KEY = jax.random.key(0)
# A 6 × 6 grid, which translations fit exactly: relation 0 is one step right, and 1 is one down.
GRID = np.array(
    [(i, 0, i + 1) for i in range(36) if i % 6 < 5] + [(i, 1, i + 6) for i in range(30)], np.int32
)
SMALL = Settings(dim=8, negatives=16, batch=16, learning_rate=0.5, epochs=6)


def fit(settings=SMALL, key=KEY, triples=GRID, **options):
    return embedding.fit(key, triples, 36, 2, settings, **options)


def one_step(settings, batch, pools, **options):
    @jax.jit
    def run():
        state = embedding.init(KEY, len(pools.start), 2, settings, **options)
        return state, *embedding.step(KEY, state, batch, settings=settings, pools=pools, **options)

    return jax.device_get(run())


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"norm": 1, "reciprocal": False},
        {"loss": "margin", "negatives": 4, "penalty": 0.003, "reciprocal": False},
    ],
)
def test_held_out_links_are_found(changes):
    """Relation 0 joins each row of the grid to all of the next row, and 1 to the one after."""
    pairs = [(a, b // 6 - a // 6 - 1, b) for a, b in np.ndindex(36, 36)]
    triples = np.random.default_rng(0).permutation([row for row in pairs if row[1] in (0, 1)])
    settings = replace(SMALL, epochs=40, decay=True, **changes)
    model, _ = fit(settings, triples=triples[30:])
    asked, true = (np.vstack([t, embedding.invert(t, 2)]) for t in (triples[:30], triples))
    excluded = embedding.known_answers(asked[:, :2], true)
    score = embedding.scorer(model, settings.norm)
    ranks = embedding.rank(score, asked[:, :2], asked[:, 2], excluded)
    assert embedding.rank_metrics(ranks)["mrr"] > 0.9


def test_entities_keep_their_radius():
    settings, pools = replace(SMALL, radius=4.0), embedding.make_pools(np.zeros(36))
    batch = Triples(GRID, np.ones(60))
    before, after, _ = one_step(settings, batch, pools, optimizer=embedding.row_sgd)
    assert not np.allclose(before.entities.rows, after.entities.rows)
    np.testing.assert_allclose(np.linalg.norm(after.entities.rows, axis=1), 4, rtol=1e-5)


@pytest.mark.parametrize("loss", ["softmax", "margin"])
def test_a_step_follows_the_numerical_gradient(loss):
    """Each tail's type has one entity with a ticket, so the negatives are known: 3 and 5."""
    pools = embedding.make_pools([1, 0, 1, 1, 2, 2], [0, 1, 0, 1, 0, 1])
    ids, weights = np.array([[0, 0, 2], [0, 1, 4]]), np.array([1, 0.25], np.float32)
    settings = Settings(
        dim=3, loss=loss, negatives=2, corrupt="tail", penalty=0.1, self_negative=0.5
    )
    before, after, info = one_step(settings, Triples(ids, weights), pools, optimizer=optax.sgd)

    def total(rows):
        heads, tails = rows[ids[:, 0]], rows[ids[:, 2]]
        points = heads + rows[6 + ids[:, 1]]
        gap = np.linalg.norm(points - tails, axis=1) - np.linalg.norm(points - rows[[3, 5]], axis=1)
        # The head is of the first tail's type and not of the second's.
        own = np.linalg.norm(points - tails, axis=1) - np.linalg.norm(points - heads, axis=1)
        rivals = np.exp(gap) + [0.5, 0] * np.exp(own)
        losses = np.log1p(rivals) if loss == "softmax" else np.maximum(1 + gap, 0)
        return weights @ (losses + 0.1 * (heads**2 + tails**2).sum(axis=1))

    start, end = (
        np.vstack([table.rows for table in state], dtype=float) for state in (before, after)
    )
    nudges = 1e-6 * np.eye(start.size).reshape(-1, *start.shape)
    gradient = np.reshape([(total(start + n) - total(start - n)) / 2e-6 for n in nudges], (8, 3))
    np.testing.assert_allclose(end, start - settings.learning_rate * gradient, atol=1e-5)
    np.testing.assert_allclose(info, (total(start) / 1.25, 1.25), rtol=1e-5)


@pytest.mark.parametrize("loss", ["softmax", "margin"])
def test_padding_changes_nothing_even_for_adam(loss):
    settings, pools = (
        replace(SMALL, loss=loss, negatives=7),
        embedding.make_pools(np.arange(36) % 2),
    )
    results = [
        one_step(
            settings, Triples(GRID[:n], np.float32(np.arange(n) < 4)), pools, optimizer=optax.adam
        )
        for n in (4, 40)
    ]
    plain, padded = (jax.tree.leaves(([t[:2] for t in after], info)) for _, after, info in results)
    for first, second in zip(plain, padded, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-5)


def test_seeds_and_rates_are_traced_and_a_seed_repeats():
    first, _ = fit()
    programs = fitting._epoch._cache_size()
    other, _ = fit(replace(SMALL, learning_rate=0.2, epochs=2, decay=True), jax.random.key(1))
    assert fitting._epoch._cache_size() == programs
    np.testing.assert_array_equal(fit()[0].entities, first.entities)
    assert not np.allclose(other.entities, first.entities)


def test_an_epoch_runs_under_vmap_over_rates():
    data, pools = Triples(GRID, np.ones(len(GRID))), embedding.make_pools(np.zeros(36))

    def train(rate):
        state = embedding.init(KEY, 36, 2, SMALL)
        advance = partial(embedding.epoch, settings=SMALL, pools=pools, learning_rate=rate)
        return advance(jax.random.fold_in(KEY, 0), state, data)[0].entities.rows

    still, moved = jax.jit(jax.vmap(train))(np.array([0, SMALL.learning_rate]))
    np.testing.assert_allclose(still, embedding.start(KEY, 36, 2, SMALL).state.entities.rows)
    np.testing.assert_allclose(moved, fit(replace(SMALL, epochs=1))[0].entities, atol=1e-4)


def test_early_stopping_keeps_the_best_model():
    scores, models = iter([0.1, 0.5, 0.4, 0.5, 0.9]), []

    def validate(model):
        models.append(model)
        return next(scores)

    model, run = fit(replace(SMALL, epochs=50, patience=2, validate_every=2), validate=validate)
    assert (run.epochs, run.scores.tolist()) == (8, [0.1, 0.5, 0.4, 0.5])
    np.testing.assert_array_equal(model.entities, models[1].entities)
    np.testing.assert_array_equal(model.entities, fit(replace(SMALL, epochs=4))[0].entities)


def test_resuming_gives_the_same_result_and_spares_the_given_run():
    _, half = fit(replace(SMALL, epochs=3))
    whole, run = fit()
    for _ in range(2):
        resumed, rest = fit(resume=half)
        np.testing.assert_array_equal(resumed.entities, whole.entities)
        np.testing.assert_array_equal(rest.losses, run.losses)
    with pytest.raises(InputError, match="other settings"):
        fit(replace(SMALL, dim=4), resume=half)


@pytest.mark.parametrize("rate", [1e4, 1e30])
def test_divergence_is_an_error(rate):
    with pytest.raises(DivergedError, match="lower the learning rate"):
        fit(replace(SMALL, learning_rate=rate))


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: fit(triples=GRID + 1), "ids of 36 entities"),
        (lambda: fit(triples=GRID[:0]), "rows of three"),
        (lambda: fit(triples=GRID * 1.0), "integers"),
        (lambda: fit(weights=-np.ones(60)), "0 or more"),
        (lambda: fit(pools=embedding.make_pools([0, 1])), "one type per entity"),
        (lambda: fit(validate=lambda model: np.nan), "NaN"),
        (lambda: Settings(learning_rate=np.nan), "learning_rate"),
        (lambda: Settings(dim=0), "dim"),
    ],
)
def test_bad_input(job, message):
    with pytest.raises(InputError, match=message):
        job()
