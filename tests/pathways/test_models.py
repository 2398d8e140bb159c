from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse

from leads_jax import multilabel, pathways
from leads_jax.formats.matrix import CountTable
from leads_jax.pathways.evaluation import as_matrix
from leads_jax.pathways.numbering import align
from leads_jax.pathways.training import as_arrays
from leads_jax.workflows.checkpoint import Checkpoint

FIXTURES = Path(__file__).parents[1] / "fixtures"


def f1(model, ecs, truth):
    return pathways.evaluate(truth, pathways.predict(model, ecs).calls)["f1"]


def thinned(table, share):
    counts = np.random.default_rng(0).binomial(table.values.toarray().astype(int), share)
    return table._replace(values=sparse.csr_array(counts, dtype=np.float32))


def test_the_blend_beats_one_plain_model_on_incomplete_genomes(world, blend):
    train, test, _ = world
    plain = pathways.train(train.ecs, train.labels, settings=multilabel.Settings())
    assert f1(blend, test.ecs, test.labels) > max(0.85, f1(plain, test.ecs, test.labels))
    half = thinned(test.ecs, 0.5)
    assert f1(blend, half, test.labels) > f1(plain, half, test.labels) + 0.05


def test_probabilities_are_calibrated(world, blend):
    test = world[1]
    calls = pathways.predict(blend, test.ecs, everything=True).calls.filter(source="model")
    for low, high in ((0, 0.1), (0.1, 0.9), (0.9, 1)):
        band = calls.filter(pl.col("probability").is_between(low, high)).with_columns(present=True)
        true = (as_matrix(test.labels, band) * test.labels.values.toarray()).sum() / band.height
        assert true == pytest.approx(band["probability"].mean(), abs=0.07)


def test_a_sample_gets_the_same_calls_alone_as_in_a_batch(world, blend):
    test = world[1]
    batch = pathways.predict(blend, test.ecs).calls.filter(sample=test.ecs.samples[-1])
    alone = pathways.predict(
        blend, test.take(np.arange(len(test.genomes)) == len(test.genomes) - 1).ecs
    )
    assert_frame_equal(alone.calls, batch, abs_tol=2e-3)


def test_a_handful_of_ecs_never_gives_the_average_genome(world, blend):
    train = world[0]
    few = CountTable(["few"], train.ecs.columns[:3], sparse.csr_array(np.ones((1, 3))))
    calls, samples = pathways.predict(blend, few)
    assert set(calls["source"]) <= {"definition"}
    assert calls["ecs_found"].is_not_null().all()
    assert samples["unfamiliar"].item()
    plain = pathways.train(train.ecs, train.labels, settings=multilabel.Settings())
    assert pathways.predict(plain, few).calls.is_empty()


def test_definitions_alone_beat_the_rule_and_recover_golden_inputs(world):
    _, test, definitions = world
    simulated, rule = (pathways.train(definitions=definitions, method=m) for m in ("leads", "rule"))
    assert f1(simulated, test.ecs, test.labels) > f1(rule, test.ecs, test.labels)
    golden = pathways.train(definitions=definitions, counts=True)
    sums = align(test.labels, golden.catalogue.pathways) @ golden.catalogue.members
    assert f1(golden, CountTable(test.ecs.samples, golden.catalogue.ecs, sums), test.labels) > 0.95


def test_embedding_features_are_equation_2_1_and_fold_into_the_weights(world):
    train = world[0]
    problem, _ = as_arrays(train.ecs, train.labels)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(len(problem.ecs), 4))
    problem, x = replace(problem, embeddings=vectors), problem.counts[:5].toarray()
    np.testing.assert_allclose(problem.features(x)[:, -4:], x @ vectors / len(problem.ecs))
    weights = rng.normal(size=(1, 3, len(problem.ecs) + 4))
    folded = problem.fold(multilabel.Params(weights, np.zeros((1, 3))))
    np.testing.assert_allclose(x @ folded.weights[0].T, problem.features(x) @ weights[0].T)


def test_a_model_survives_its_file(world, blend, tmp_path):
    blend.save(tmp_path / "first")
    loaded = pathways.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert_frame_equal(*(pathways.predict(model, world[1].ecs).calls for model in (blend, loaded)))


def test_an_interrupted_training_resumes_to_the_same_model(world, blend, tmp_path):
    train, _, definitions = world

    def stop(done, total):
        if done > 0.8 * total:
            raise KeyboardInterrupt

    def run(**options):
        checkpoint = Checkpoint(tmp_path / "checkpoint", every=0)
        return pathways.train(
            train.ecs, train.labels, definitions, checkpoint=checkpoint, **options
        )

    with pytest.raises(KeyboardInterrupt):
        run(progress=stop)
    reports = []
    run(progress=lambda done, total: reports.append(done / total)).save(tmp_path / "resumed")
    blend.save(tmp_path / "whole")
    assert reports[0] > 0.6
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_model_of_format_1_opens_and_gives_the_calls_it_gave():
    model = pathways.load(FIXTURES / "pathways_v1.safetensors")
    calls = pathways.predict(model, pathways.read_enzymes(FIXTURES / "pathways_v1_input.tsv")).calls
    expected = pl.read_csv(FIXTURES / "pathways_v1_calls.tsv", separator="\t")
    assert model.learnt.blend
    assert calls["pathway"].to_list() == expected["pathway"].to_list()
    np.testing.assert_allclose(calls["probability"], expected["probability"], atol=2e-3)
