from math import exp, log

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn import metrics as sk

from leads_jax import multilabel as ml
from leads_jax.multilabel import acquisition
from leads_jax.multilabel.objective import objective

# Two members, one sample, four labels.
MEMBERS = np.array([[[0.9, 0.6, 0.2, 0.1]], [[0.7, 0.2, 0.4, 0.1]]])


def test_the_objective_on_a_worked_example():
    params = ml.Params(jnp.array([[3.0, 4.0], [0.0, -1.0]]), jnp.array([-3.0, 0.5]))
    x = np.array([[1.0, 0.0]])
    loss = log(2) + log(1 + exp(0.5))
    for y in ([[1, 0]], [[1, -1]]):
        y = np.array(y)
        assert objective(params, x, y, ml.Penalty(2.0)) == pytest.approx(loss + 2 * (5 + 1))
    by_feature = ml.Penalty(2.0, l1=0.5, ridge=1.0, groups="feature")
    expected = loss + 2 * (3 + 17**0.5) + 0.5 * 8 + 13
    assert objective(params, x, y, by_feature) == pytest.approx(expected)


def test_gradients_match_the_formula_and_are_zero_at_a_zero_group(problem):
    x, y = problem
    weights = np.random.default_rng(1).normal(size=(6, 12))
    weights[2] = 0
    params = ml.Params(jnp.asarray(weights), jnp.ones(6))
    grads = jax.jit(jax.grad(objective))(params, x, y, ml.Penalty(3.0))
    errors = expit(x @ weights.T + 1) - y
    directions = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-30)
    np.testing.assert_allclose(grads.weights, errors.T @ x + 3 * directions, atol=1e-4)
    np.testing.assert_allclose(grads.intercepts, errors.sum(0), atol=1e-4)


def test_the_loss_is_finite_at_extreme_logits():
    assert ml.logistic_loss(jnp.array([1e4, -1e4]), jnp.array([0, 0])).tolist() == [1e4, 0]


def test_entropy_and_mutual_information():
    def h(values):
        return -sum(p * log(p) for p in values)

    mean = [0.8, 0.4, 0.3, 0.1]
    assert acquisition.entropy(MEMBERS)[0] == pytest.approx(h(mean))
    both = h(mean) + h([1 - p for p in mean])
    assert acquisition.entropy(MEMBERS, bernoulli=True)[0] == pytest.approx(both)
    expected = h(mean) - (h(MEMBERS[0, 0]) + h(MEMBERS[1, 0])) / 2
    assert acquisition.mutual_information(MEMBERS)[0] == pytest.approx(expected, abs=1e-6)
    assert acquisition.entropy(np.array([[[0.0, 1.0]]]), bernoulli=True)[0] == 0


def test_variation_ratios():
    # The top twos are {0, 1} and {0, 2}: V gets 2 + 1 of the 4 votes.
    assert acquisition.variation_ratios(MEMBERS, 2)[0] == 0.25
    assert acquisition.variation_ratios(MEMBERS, 1)[0] == 0
    assert acquisition.variation_ratios(MEMBERS, 99)[0] == 0


def test_npsp():
    pool = np.repeat(MEMBERS, 3, 1)
    y, positives = np.array([[1, 1, 0, 0], [0, 1, 1, 1], [0, 0, 1, 0]]), np.array([1, 3, 0, 0])
    # The top two are labels 0 and 1, whose inverse propensities are 3/2 and 5/4.
    np.testing.assert_allclose(acquisition.psp_at_k(pool, y, positives, 2), [1.375, 0.625, 0])
    np.testing.assert_allclose(acquisition.npsp(pool, y, positives, 2), [0, 6 / 11, 1], atol=1e-6)
    assert np.isfinite(acquisition.npsp(pool, y * 0, positives, 2)).all()


@given(
    st.lists(st.sampled_from([0, 1e-20, 0.25, 0.5, 0.51, 1]), min_size=9, max_size=9),
    st.integers(1, 9),
)
def test_top_labels_are_those_of_a_stable_sort(row, k):
    marked = jax.jit(acquisition.top_labels)(np.float32(row), k)
    assert set(np.flatnonzero(marked)) == set(np.argsort(-np.float32(row), kind="stable")[:k])


def test_the_three_votes():
    for rule, expected in {"mean": [1, 0], "min": [1, 0], "max": [1, 1]}.items():
        assert ml.call(ml.vote(MEMBERS, rule))[0, :2].tolist() == expected
    assert ml.call(ml.vote(MEMBERS, "min"), 0.8)[0].tolist() == [0] * 4
    assert ml.call(ml.vote(MEMBERS), np.array([0.9, 0.3, 0.9, 0.9]))[0].tolist() == [0, 1, 0, 0]


def test_a_weighted_vote_follows_the_member_that_knows_the_label():
    np.testing.assert_allclose(ml.vote(MEMBERS, "mean", np.array([[3.0] * 4, [1] * 4]))[0, 0], 0.85)
    params = ml.Params(jnp.array([[[5.0]], [[-5.0]]]), jnp.zeros((2, 1)))
    x = np.array([[1.0], [-1.0]])
    voted = ml.vote(ml.member_probabilities(params, x), "mean", ml.skill(params, x, x))
    np.testing.assert_allclose(voted, expit(5 * x), atol=1e-5)


def test_metrics_match_scikit_learn():
    truth, calls = np.random.default_rng(0).random((2, 60, 9)) < 0.4
    truth[:, 0] = True
    found = jax.jit(ml.metrics.evaluate)(np.where(truth, 1, -1), calls)
    assert found.hamming == pytest.approx(sk.hamming_loss(truth, calls))
    for scores, average in zip(found[1:], ("samples", "micro", "macro"), strict=True):
        expected = sk.precision_recall_fscore_support(
            truth, calls, average=average, zero_division=0
        )
        np.testing.assert_allclose(scores, expected[:3], rtol=1e-5)


def test_data_set_statistics():
    found = ml.metrics.statistics(
        sparse.csr_array([[2, 0, 1], [3, 0, 0]]), np.array([[1, -1], [1, 1]])
    )
    assert (found["L"], found["LCard"], found["LDen"], found["DL"]) == (3, 1.5, 0.5, 2)
    assert (found["R"], found["RCard"], found["DR"], found["PLR"]) == (6, 3, 2, 0.5)


@pytest.mark.parametrize("shape", [(3, 860, 2561, 300), (2, 1, 40, 32769), (2, 32769, 40, 1)])
def test_probabilities_match_float64_at_real_sizes(shape):
    members, labels, features, n = shape
    rng = np.random.default_rng(0)
    weights, intercepts = rng.normal(0, 0.1, shape[:3]), rng.normal(size=(members, labels))
    x = (rng.random((n, features)) < 0.3).astype(np.float32)
    params = ml.Params(jnp.asarray(weights), jnp.asarray(intercepts))
    expected = expit(x @ weights.swapaxes(1, 2) + intercepts[:, None])
    np.testing.assert_allclose(ml.predict(params, sparse.csr_array(x)), expected.mean(0), atol=1e-5)
    entropy = jax.jit(lambda p, x: acquisition.entropy(ml.member_probabilities(p, x)))(params, x)
    np.testing.assert_allclose(entropy, -(expected.mean(0) * np.log(expected.mean(0))).sum(1), 1e-3)
