from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leads_jax import kg
from leads_jax.embedding import Embeddings, Settings
from leads_jax.errors import InputError

FIXTURE = Path(__file__).parents[1] / "fixtures" / "kg_v1.safetensors"
QUICK = replace(kg.DEFAULTS["softmax"], dim=8, negatives=16, batch=32, epochs=30)


def table(*rows):
    return pl.DataFrame(rows, ["head", "relation", "tail"], orient="row")


def on_a_line(names="abcde"):
    """Entities at 0, 1, 2..., and a relation that moves by 0.9; only a → b is known."""
    vectors = Embeddings(np.arange(len(names), dtype="f")[:, None], np.float32([[[0.9]]]))
    vocabulary = kg.Vocabulary(pl.Series(list(names)), pl.Series(["next"]))
    return kg.Model(vocabulary, vectors, np.int32([[0, 0, 1]]), Settings(dim=1, reciprocal=False))


def test_evaluation_worked_on_paper(caplog):
    """From a, c is second: after a, with b filtered. From c, a is third: after b and c."""
    test = table(("a", "next", "c"), ("a", "next", "c"), ("a", "next", "new"))
    metrics = kg.evaluate(on_a_line(), test)
    assert metrics == pytest.approx(
        {"mrr": 5 / 12, "mean_rank": 2.5, "hits@1": 0, "hits@3": 1, "hits@10": 1}
        | {"mrr_all": 5 / 24, "triples": 2, "unranked": 1, "in_training": 0}
    )
    assert "1 of 2 test triples" in caplog.text
    assert kg.evaluate(on_a_line(), test, [table(("b", "next", "c"))])["mean_rank"] == 2
    assert kg.evaluate(on_a_line(), table(("a", "next", "b")))["in_training"] == 1


def test_prediction_offers_only_new_triples_and_no_loop(caplog):
    found = kg.predict(
        on_a_line(), table(("a", "next", "?"), ("x", "next", "?"), ("?", "next", "b"))
    )
    assert found.drop("score").rows() == [
        *[("a", "next", tail, "tail", place) for place, tail in enumerate("cde", 1)],
        *[(head, "next", "b", "head", place) for place, head in enumerate("cde", 1)],
    ]
    np.testing.assert_allclose(found["score"], [-1.1, -2.1, -3.1, -1.9, -2.9, -3.9], rtol=1e-5)
    assert "x next ?" in caplog.text


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (("a", "next", "b"), 'needs "?'),
        (("?", "next", "?"), 'needs "?'),
        (("a", "x", "?"), "lacks"),
    ],
)
def test_bad_queries(query, message):
    with pytest.raises(InputError, match=message):
        kg.predict(on_a_line(), table(query))


@given(names=st.lists(st.text(min_size=1), min_size=2, max_size=6, unique=True))
def test_any_names_survive_the_model_file(tmp_path_factory, names):
    path, model = tmp_path_factory.mktemp("model") / "kg", on_a_line(names)
    model.save(path)
    loaded = kg.load(path)
    assert (loaded.vocabulary.entities.to_list(), loaded.settings) == (names, model.settings)
    np.testing.assert_array_equal(loaded.embeddings.entities, model.embeddings.entities)


def test_a_model_whose_parts_disagree_is_refused(tmp_path):
    replace(on_a_line(), known=np.int32([[0, 0, 9]])).save(tmp_path / "kg")
    with pytest.raises(InputError, match="damaged"):
        kg.load(tmp_path / "kg")


def test_a_model_of_format_version_1_predicts_as_it_did():
    found = kg.predict(kg.load(FIXTURE), table(("a0", "feeds", "?"), ("?", "feeds", "c1")), top=2)
    assert found.select("head", "tail").rows() == [
        ("a0", "b0"),
        ("a0", "c0"),
        ("b1", "c1"),
        ("a3", "c1"),
    ]
    np.testing.assert_allclose(found["score"], [-0.3447, -1.9832, -0.341, -1.9933], atol=1e-3)


@pytest.fixture
def chain():
    """Each member of a group feeds all of the next group."""
    groups = ("ab", "bc", "cd")
    rows = [(f"{a}{i}", "feeds", f"{b}{j}") for a, b in groups for i, j in np.ndindex(6, 6)]
    return table(*rows).sample(fraction=1, shuffle=True, seed=0)


def test_row_order_and_repeats_change_nothing(chain):
    first, second = (
        kg.train(rows, QUICK) for rows in (chain[20:], pl.concat([chain[50:], chain[20:]]))
    )
    np.testing.assert_array_equal(first.embeddings.entities, second.embeddings.entities)
    with pytest.raises(InputError, match="no validation triple"):
        kg.train(chain, QUICK, valid=chain[:5])


def test_likely_slips_in_the_triples_are_named(chain, caplog):
    kg.train(chain[20:], QUICK)
    assert "WARNING" not in caplog.text
    swapped = chain.rename({"relation": "tail", "tail": "relation"})
    kg.train(pl.concat([swapped, table(("A0", "b0", "feeds"))], how="diagonal"), QUICK)
    assert "18 relations join 19 heads to 1 tails" in caplog.text
    assert "kept apart: A0, a0" in caplog.text


def test_the_commands_from_files_to_answers(chain, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"test": chain[:10], "valid": chain[10:20], "train": chain[20:]}.items():
        rows.write_csv(name)
    flags = ["--train=train", "--dim=8", "--negatives=16", "--batch=32", "--epochs=30"]
    assert command("kg", "train", *flags, "--valid=valid", "--out=model")[0] == 0

    _, out, _ = command("kg", "evaluate", "--model=model", "--test=test")
    assert pl.read_csv(out.encode(), separator="\t")["mrr"][0] > 0.9
    head, relation, _ = chain.row(0)
    _, out, _ = command("kg", "predict", "--model=model", "--top=1", "--query", head, relation, "?")
    assert tuple(out.splitlines()[1].split("\t")[:3]) in chain[:10].rows()

    for bad in ("--out=train", "--dim=0", "--dim=1000000000", "--margin=2", "--learning-rate=1e30"):
        status, _, error = command("kg", "train", *flags, "--out=new", bad)
        assert (status, error.splitlines()[-1].startswith("leads-jax: error")) == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "test", "train", "valid"]


def test_umls_is_learnt_and_ranked_as_a_plain_loop_ranks_it(shared):
    parts = [shared / f"data/kg/umls/{part}.txt.gz" for part in ("train", "valid", "test")]
    train, valid, test = map(kg.read_triples, parts)
    model = kg.train(train, replace(kg.DEFAULTS["softmax"], dim=32, negatives=64), valid=valid)
    entities, relations = (np.float64(table) for table in model.embeddings)
    true = np.zeros((len(entities), relations.shape[1], len(entities)), bool)
    true[tuple(model.vocabulary.encode(pl.concat([train, valid, test])).T)] = True
    ranks = []
    for head, relation, tail in model.vocabulary.encode(test):
        for point, answer, known in (
            (entities[head] + relations[0, relation], tail, true[head, relation]),
            (entities[tail] + relations[1, relation], head, true[:, relation, tail]),
        ):
            distances = np.linalg.norm(entities - point, axis=1)
            ranks.append(1 + np.sum(distances[~known] < distances[answer]))
    expected = np.mean(1 / np.array(ranks))
    assert expected > 0.6
    assert kg.evaluate(model, test)["mrr"] == pytest.approx(expected, abs=1e-3)
