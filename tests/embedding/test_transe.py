import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from leads_jax.embedding import Embeddings, invert, score_triples, scorer, transe

ENTITIES = np.array([[0, 0], [1, 0], [4, 4]], np.float32)
TIED = Embeddings(ENTITIES, np.array([[[1, 0]]], np.float32))


def test_scores_worked_on_paper():
    triples = np.array([[0, 0, 1], [0, 0, 2]])
    np.testing.assert_allclose(score_triples(TIED, triples, 2), [0, -5], atol=1e-5)
    np.testing.assert_allclose(score_triples(TIED, triples, 1), [0, -7])
    np.testing.assert_allclose(score_triples(TIED, invert(triples, 1), 1), [0, -7])


def test_a_learnt_inverse_is_used_for_heads():
    model = Embeddings(ENTITIES, np.array([[[1, 0]], [[3, 4]]], np.float32))
    np.testing.assert_allclose(scorer(model, 1, np.array([2, 0]))(np.array([[1, 1]])), [[0, -8]])


@pytest.mark.parametrize(("norm", "metric"), [(1, "cityblock"), (2, "euclidean")])
def test_pairwise_distance_equals_scipy_at_a_real_size(norm, metric):
    rng = np.random.default_rng(0)
    points, targets = (rng.normal(size=(n, 128)).astype(np.float32) for n in (5, 40_000))
    found = jax.jit(transe.pairwise_distance, static_argnums=2)(points, targets, norm)
    np.testing.assert_allclose(found, cdist(points, targets, metric), rtol=1e-5)


def test_the_gradient_is_finite_at_zero_distance():
    def total(points):
        return (transe.distance(points, points) + transe.pairwise_distance(points, points)).sum()

    assert np.isfinite(jax.jit(jax.grad(total))(ENTITIES)).all()


def test_losses_worked_on_paper():
    true, false = np.array([1.0, 500, 2]), np.array([[1.5, 3, 0], [1, 2, 3], [0, 0, 0]])
    counted = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0]], bool)
    np.testing.assert_allclose(jax.jit(transe.margin_loss)(true, false, counted, 1), [0.25, 500, 0])
    np.testing.assert_allclose(
        jax.jit(transe.softmax_loss)(true, false, counted),
        [1 + logsumexp([-1, -1.5, -3]), 499, 0],
        rtol=1e-6,
    )
