from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from leads_jax import multilabel as ml

KEY = jax.random.key(0)
EXACT = ml.Settings(batch_size=200, epochs=3000, damped=0, l1=0, learning_rate=0.01, growth=2)


def solve(x, y, l21, axis, factors=1.0):
    """Eq. 4.1 by plain proximal gradient descent in float64, on the scaled weights."""
    x, weights, intercepts = x.astype(float), np.zeros((6, 12)), np.zeros(6)
    x = x - x.mean(0)
    for _ in range(8000):
        errors = expit(x @ (weights / factors).T + intercepts) - y
        weights, intercepts = (
            weights - 0.01 * errors.T @ x / factors,
            intercepts - 0.01 * errors.sum(0),
        )
        norms = np.linalg.norm(weights, axis=axis, keepdims=True)
        weights *= np.maximum(1 - 0.01 * l21 / np.maximum(norms, 1e-30), 0)
    return weights / factors


@pytest.mark.parametrize(("groups", "axis"), [("label", 1), ("feature", 0)])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_optimum_matches_an_outside_solver_with_exact_zeros(problem, groups, axis, weighted):
    factors = np.random.default_rng(0).uniform(0.6, 1.4, (6, 12)) if weighted else None
    run = ml.fit(KEY, *problem, replace(EXACT, l21=18.0, groups=groups), factors=factors)
    expected = solve(*problem, 18, axis, 1.0 if factors is None else factors)
    assert 0 < np.mean(expected == 0) < 1
    np.testing.assert_array_equal(run.params.weights[0] == 0, expected == 0)
    np.testing.assert_allclose(run.params.weights[0], expected, atol=5e-3)


def test_the_elastic_net_matches_scikit_learn(problem):
    x, y = problem
    run = ml.fit(KEY, x, y, replace(EXACT, l1=1.3, ridge=0.7))
    for label in range(6):
        peer = LogisticRegression(C=0.5, l1_ratio=0.65, solver="saga", tol=1e-6, max_iter=10**4)
        peer.fit(x, y[:, label])
        np.testing.assert_allclose(run.params.weights[0, label], peer.coef_[0], atol=5e-3)
        assert run.params.intercepts[0, label] == pytest.approx(peer.intercept_[0], abs=5e-3)


@pytest.mark.parametrize("groups", ["label", "feature"])
@pytest.mark.parametrize("change", [{"batch_size": 40, "epochs": 600}, {"labels": 3}])
def test_lambda_means_the_same_with_small_batches_or_drawn_labels(problem, groups, change):
    run = ml.fit(KEY, *problem, replace(EXACT, l21=8.0, groups=groups, **change))
    expected = solve(*problem, 8, int(groups == "label"))
    np.testing.assert_allclose(run.params.weights[0], expected, atol=0.1)


def test_any_optax_optimiser_gets_a_smoothed_penalty(problem):
    settings = replace(EXACT, l21=8.0, groups="label", learning_rate=0.03, labels=4)
    run = ml.fit(KEY, *problem, settings, optimizer=optax.adam)
    np.testing.assert_allclose(run.params.weights[0], solve(*problem, 8, 1), atol=0.02)


def one_step(x, y, mask, l21=1.0, rate=0.1):
    optimizer = ml.proximal(rate)
    state = ml.init(optimizer, 2, 12, jnp.full(6, 0.5))
    batch = ml.Batch(*(jnp.stack([part, part]) for part in (x, y, mask)))
    return ml.step(KEY, state, batch, optimizer=optimizer, penalty=ml.Penalty(l21), samples=200)


def test_padding_changes_nothing(problem):
    x, y = problem
    plain = jax.jit(one_step)(x[:30], y[:30], np.ones(30))
    padded = jax.jit(one_step)(x[:50], y[:50], np.arange(50) < 30)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), plain, padded)
    assert not jax.jit(one_step)(x[:30], y[:30], np.zeros(30))[0].params.weights.any()


def test_a_step_works_under_a_callers_jit_vmap_and_grad(problem):
    x, y = problem

    def loss_after(l21):
        params = one_step(x, y, np.ones(200), l21)[0].params
        return -jnp.mean(y * ml.member_probabilities(params, x))

    values = jax.jit(jax.vmap(loss_after))(jnp.array([1.0, 2.0, 3.0]))
    slope = jax.jit(jax.grad(loss_after))(2.0)
    assert float(slope) == pytest.approx(float(values[2] - values[0]) / 2, rel=0.02)
