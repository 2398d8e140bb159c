import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy import sparse

from leads_jax import multilabel as ml
from leads_jax.errors import DivergedError, InputError
from leads_jax.multilabel import loop, selection
from leads_jax.multilabel.diversity import spread_out
from leads_jax.multilabel.settings import ACQUISITIONS

KEY = jax.random.key(0)
SMALL = replace(ml.PAPER, k=2, labels=4, l21=1.0, batch_size=16)


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


@pytest.mark.parametrize("name", ACQUISITIONS)
def test_each_acquisition_keeps_its_share_and_learns(problem, name):
    x, y = problem
    run = ml.fit(KEY, x, y, replace(SMALL, acquisition=name))
    size = 200 if name == "full" else 60
    assert len(set(run.chosen)) == len(run.scores) == size
    assert np.all(np.diff(run.scores) <= 0)
    assert run.history.samples.tolist() == [size, min(200, 2 * size), min(200, 2 * size)]
    assert np.mean((ml.predict(run.params, x) >= 0.5) == y) > 0.7


def test_a_callers_acquisition_function(problem):
    x, y = problem
    run = ml.fit(KEY, x, y, replace(SMALL, acquisition=lambda p, y, positives: y.sum(1)))
    assert run.scores.tolist() == sorted(y.sum(1), reverse=True)[:60]
    with pytest.raises(InputError, match="one finite score"):
        ml.fit(KEY, x, y, replace(SMALL, acquisition=lambda p, y, positives: p[0]))


def test_npsp_is_normalised_over_the_whole_pool(problem):
    x, y = (np.tile(part, (6, 1)) for part in problem)
    run = ml.fit(KEY, x, y, replace(SMALL, acquisition="npsp", fraction=1.0))
    whole = ml.acquisition.npsp(ml.member_probabilities(run.params, x), y, y.sum(0), 2)
    np.testing.assert_allclose(run.scores, whole[run.chosen], atol=1e-5)


def test_the_seed_alone_decides_the_result(problem):
    x, y = problem
    first = ml.fit(KEY, x, y, SMALL)
    assert_same(first, ml.fit(KEY, sparse.csr_matrix(x), 2 * y - 1, SMALL))
    assert not np.array_equal(first.chosen, ml.fit(jax.random.key(1), x, y, SMALL).chosen)


def test_a_resumed_fit_gives_the_same_result(problem):
    saved = []
    whole = ml.fit(KEY, *problem, SMALL, callback=saved.append)
    for run in saved:
        assert_same(whole, ml.fit(KEY, *problem, SMALL, resume=run))


def test_rounds_and_sweeps_compile_once(problem):
    def fit(value):
        settings = replace(SMALL, batch_size=17, l21=value, k=value, learning_rate=0.01 * value)
        return ml.fit(jax.random.key(value), problem[0][:, 1:], problem[1], settings)

    compiled = (loop._train, selection._score)
    before = [function._cache_size() for function in compiled]
    runs = ml.sweep(fit, [1, 2, 3, 4])
    assert [function._cache_size() - 1 for function in compiled] == before
    assert_same(runs[2], fit(3))


def test_balanced_selection_spreads_out_and_covers_every_label():
    y = np.float32([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
    order = np.argsort(-spread_out(np.float32([9, 8, 7, 6, 0]), y))
    assert order.tolist() == [0, 2, 4, 3, 1]


def test_divergence_is_an_error(problem):
    with pytest.raises(DivergedError):
        ml.fit(KEY, *problem, replace(SMALL, learning_rate=1e6))


def test_bad_input_is_refused(problem):
    x, y = problem
    for bad, cause in [((x * np.nan, y), "NaN"), ((x, y * 2), "0/1"), ((x[1:], y), "row per")]:
        with pytest.raises(InputError, match=cause):
            ml.fit(KEY, *bad)
    for change in (
        {"fraction": 30},
        {"members": 0},
        {"l21": -1},
        {"acquisition": "best"},
        {"members": 1},
    ):
        with pytest.raises(InputError):
            replace(ml.PAPER, **change)


def test_importing_changes_no_setting_and_fitting_works_in_float64_mode():
    script = """
import jax, numpy as np
jax.config.update("jax_enable_x64", True)
before = dict(jax.config.values)
from leads_jax import multilabel as ml, pathways
assert before.items() <= jax.config.values.items()
x = np.random.default_rng(0).random((90, 5)) < 0.5
run = ml.fit(jax.random.key(0), x, x, ml.settings_for("paper", labels=3, k=2, l21=0.1))
assert ((ml.predict(run.params, x) > 0.5) == x).all()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_fit_that_does_not_choose_gives_the_same_model(problem):
    whole, short = (ml.fit(KEY, *problem, SMALL, choose=choose) for choose in (True, False))
    assert_same(whole.params, short.params)
    assert len(short.chosen) == len(short.scores) == 0


def test_boolean_features_give_the_same_fit_as_floats(problem):
    x, y = problem[0] > 0, problem[1]
    seen = ml.fit(KEY, lambda rng, member, rows: x[rows], y, SMALL)
    np.testing.assert_allclose(
        seen.params.weights, ml.fit(KEY, x, y, SMALL).params.weights, 0, 1e-5
    )
