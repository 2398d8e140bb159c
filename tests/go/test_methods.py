from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import Ridge

from leads_jax import go
from leads_jax.errors import InputError
from leads_jax.go.methods import calibration, ease, network, ranker
from leads_jax.go.settings import METHOD_NAMES
from leads_jax.go.similarity import nearest
from leads_jax.workflows.checkpoint import Checkpoint
from tests.go.world import MODEL, gaf_row


def mrr(model, later):
    return go.evaluate(model, later)["mrr"][0]


@pytest.mark.parametrize("method", sorted(set(METHOD_NAMES) - {"frequency"}))
def test_every_method_finds_the_families(trained, later, method):
    assert mrr(trained(method), later) > max(0.6, 2 * mrr(trained("frequency"), later))


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_saved_model_gives_the_same_suggestions(trained, tmp_path, method):
    trained(method).save(tmp_path / "model")
    assert go.suggest(go.load(tmp_path / "model")).equals(go.suggest(trained(method)))


@pytest.mark.parametrize("method", sorted(set(METHOD_NAMES) - {"frequency"}))
def test_a_new_gene_is_scored_from_its_annotations(trained, earlier, release_of, method):
    family = earlier.direct[np.arange(0, len(earlier.genes), 12)].sum(axis=0)
    wanted, *given = earlier.ontology.ids.gather(np.flatnonzero(family))
    new = release_of(earlier.ontology, *(gaf_row("new", id) for id in given))
    found = go.suggest(trained(method), annotations=new, top=1)
    assert set(found["gene"]) == {"new"}
    assert wanted in found["term"]


def test_the_first_model_format_still_opens(world):
    model = go.load(MODEL)
    assert model.summary["method"] == "ranker"
    assert mrr(model, go.read_release(world.later, model.release.ontology)) > 0.8


def test_ease_is_ridge_regression_of_each_term_on_the_others():
    data = (np.random.default_rng(0).random((200, 12)) < np.geomspace(0.4, 0.02, 12)).astype("f4")
    expected = np.zeros((12, 12))
    for column in range(12):
        others = np.arange(12) != column
        fit = Ridge(30, fit_intercept=False).fit(data[:, others].astype(float), data[:, column])
        expected[others, column] = fit.coef_
    np.testing.assert_allclose(ease.weights(csr_array(data), 12).toarray(), expected, atol=1e-3)
    np.testing.assert_allclose(ease.weights(csr_array(data), 8).toarray(), expected, atol=0.02)


def test_nearest_genes_by_weighted_cosine_and_never_the_gene_itself():
    bags = (np.random.default_rng(0).random((30, 40)) < 0.3).astype(np.float32)
    weighted = bags * np.log(31 / (bags.sum(axis=0, dtype=float) + 0.5))
    weighted /= np.linalg.norm(weighted, axis=1, keepdims=True)
    expected = weighted @ weighted.T * (1 - np.eye(30))
    expected *= expected >= np.sort(expected)[:, [-3]]
    found = nearest(csr_array(bags), csr_array(bags), 3, np.arange(30))
    np.testing.assert_allclose(found.toarray(), expected, atol=1e-5)


def test_the_network_learns_which_feature_marks_the_true_row():
    rows = np.random.default_rng(0).normal(size=(2, 500, 6, 4)).astype(np.float16)
    rows[:, :, 0, 2] += 4
    weights = network.fit(network.Lists(rows[0], np.zeros((500, 6), np.float32)), 0)
    assert (np.argmax(network.scores(weights, rows[1]), axis=1) == 0).mean() > 0.95


def test_calibration_recovers_true_chances_from_a_thinned_sample():
    random = np.random.default_rng(0)
    scores, genes = random.normal(size=200_000) * 2, random.normal(size=(200_000, 1))
    true = expit(0.7 * scores + 0.5 * genes[:, 0] - 4)
    labels, kept = random.random(len(true)) < true, np.where(scores > 1, 0.5, 0.05)
    sample = labels | (random.random(len(true)) < kept)
    curve = calibration.fit(scores[sample], genes[sample], labels[sample], kept[sample])
    np.testing.assert_allclose(calibration.chances(curve, scores, genes), true, rtol=0.2)


class Stop(Exception):
    pass


@pytest.mark.parametrize("method", ["ranker", "transe"])
def test_an_interrupted_run_resumes_to_the_same_model(trained, earlier, tmp_path, method):
    def stop(done, total):
        if done == 3:
            raise Stop

    def train(release, progress=lambda done, total: None):
        hooks = go.Hooks(progress, Checkpoint(tmp_path / "run", every=0))
        return go.train(release, go.Settings(method), hooks)

    with pytest.raises(Stop):
        train(earlier, stop)
    with pytest.raises(InputError, match="of another run"):
        train(replace(earlier, rows=earlier.rows[5:]))
    steps = []
    train(earlier, lambda done, total: steps.append(done)).save(tmp_path / "resumed")
    trained(method).save(tmp_path / "straight")
    assert min(steps) >= 3
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "straight").read_bytes()


def test_early_stopping_then_trains_on_everything(earlier, later):
    totals = []
    hooks = go.Hooks(lambda done, total: totals.append(total))
    model = go.train(
        earlier, go.Settings("transe", negatives=64, epochs=200, early_stopping=True), hooks
    )
    assert totals[0] == 200 > totals[-1]
    assert mrr(model, later) > 0.6


def test_evidence_limits_what_is_learnt_but_known_terms_are_still_no_news(earlier, pairs):
    model = go.train(earlier, go.Settings("ease", ("experimental",)))
    rows = earlier.rows.filter(pl.col("evidence").is_in(["IDA", "IMP"]))
    alone = go.train(replace(earlier, rows=rows), go.Settings("ease"))
    assert (model.parameters["weights"] != alone.parameters["weights"]).nnz == 0
    suggested = set(go.suggest(model, reasons=False).select("gene", "term").rows())
    assert not suggested & pairs(earlier, earlier.implied)


def test_too_little_data_is_refused(earlier):
    with pytest.raises(InputError, match=r"too few annotations.*--method ease"):
        go.train(replace(earlier, rows=earlier.rows[:12]))
    with pytest.raises(InputError, match="no positive annotation with the evidence TAS"):
        go.train(earlier, go.Settings(evidence=("TAS",)))


def test_a_sample_of_rivals_stands_for_the_whole_list():
    places, random = np.tile(np.arange(50), 2), np.random.default_rng(0)
    rows = np.broadcast_to(np.arange(100.0)[:, None], (4000, 100, 1))
    labels, rivals = (np.tile(row, (4000, 1)) for row in (np.arange(100) == 57, places != 7))
    lists = ranker._lists(ranker.Shortlist(None, None, places, rows), labels, rivals, random)
    assert (lists.rows[:, 0] == 57).all()
    drawn, weights = lists.rows[:, 1:, 0].astype(int), np.exp(lists.offsets[:, 1:])
    counts = np.bincount(drawn.ravel(), weights.ravel()) / 4000
    np.testing.assert_allclose(counts, (np.arange(100) >= 50) & (places != 7), atol=0.1)
