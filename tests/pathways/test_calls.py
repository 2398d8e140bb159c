import logging

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from leads_jax import pathways
from leads_jax.errors import InputError
from leads_jax.formats.matrix import CountTable
from leads_jax.pathways.evidence import Examiner, is_lacking, is_whole
from leads_jax.pathways.numbering import follow_transfers


def table(**samples):
    columns = sorted({ec for ecs in samples.values() for ec in ecs})
    values = np.float32([[ec in ecs for ec in columns] for ecs in samples.values()])
    return CountTable(list(samples), columns, sparse.csr_array(values))


def test_transfers_follow_chains_but_not_splits():
    rows = [("a", "b"), ("b", "c"), ("d", "e"), ("e", "f"), ("e", "g"), ("x", "y"), ("y", "x")]
    found = follow_transfers(pl.DataFrame(rows, ["old", "new"], orient="row"))
    assert found == {"a": "c", "b": "c", "d": "e", "x": "x", "y": "x"}


def test_a_call_on_a_worked_example(three, tmp_path):
    (tmp_path / "s.txt").write_text("g1\t1.1.1.1\ng2\t1.1.1.2\ng3\t1.9.3.1,7.1.1.9\ng4\t6.6.6.6\n")
    calls, samples = pathways.predict(
        three, pathways.read_enzymes(tmp_path / "s.txt"), everything=True
    )
    assert calls.columns[:4] == ["sample", "pathway", "probability", "present"]
    alpha, _, gamma = calls.to_dicts()
    # Alternatives are one reaction, the spontaneous one is left out, and g3 counts once.
    assert (alpha["coverage"], alpha["abundance"]) == pytest.approx((0.667, 1))
    assert (alpha["ecs_found"], alpha["ecs_missing"]) == ("1.1.1.1,1.1.1.2,7.1.1.9", "2.2.2.2")
    assert (alpha["name"], alpha["genes"], alpha["present"]) == ("alpha", "g1,g2,g3", False)
    assert (gamma["source"], gamma["probability"]) == ("not covered", None)
    assert samples.select("ecs", "ecs_known").row(0) == (4, 3)


def test_old_numbers_new_numbers_and_reactions_give_the_same_calls(three):
    given = table(
        old=["1.1.1.1", "1.9.3.1", "2.2.2.2"],
        new=["1.1.1.1", "7.1.1.9", "2.2.2.2"],
        reactions=["A1-RXN", "A2-RXN", "A3-RXN"],
    )
    called = pathways.predict(three, given).calls.filter("present")
    assert called.select("sample", "pathway").rows() == [(s, "A-PWY") for s in given.samples]


def test_a_pool_names_the_pathways_that_only_it_has(three):
    given = table(
        first=["1.1.1.1", "3.3.3.3", "3.3.3.4"], second=["7.1.1.9", "2.2.2.2"], third=["3.3.3.3"]
    )
    pooled = pathways.predict(three, given, pool="all").calls.filter("present", sample="all")
    assert pooled.select("pathway", "pool_only").rows() == [("A-PWY", True), ("B-PWY", False)]
    with pytest.raises(InputError, match="name of its own"):
        pathways.predict(three, given, pool="first")


def test_samples_with_no_known_ec_are_named_and_the_rest_go_on(three, caplog):
    with caplog.at_level(logging.WARNING):
        found = pathways.predict(
            three, table(none=[], odd=["6.6.6.6"], good=["3.3.3.3"]), everything=True
        )
    assert set(found.calls["sample"]) == {"good"}
    assert "none: no calls" in caplog.text
    assert "odd: no calls" in caplog.text
    with pytest.raises(InputError, match="odd"):
        pathways.predict(three, table(odd=["6.6.6.6"]))


def test_contradictions(three):
    ecs = ["1.1.1.1", "7.1.1.9", "2.2.2.2", "3.3.3.3", "3.3.3.4"]
    samples = np.float32([[1, 1, 1, 0, 0], [1, 1, 0, 1, 0], [1, 1, 0, 1, 0]]).T
    seen = Examiner(three.catalogue, ["A-PWY", "B-PWY"], ecs)(samples)
    # A missing key reaction counts only in a complete genome.
    assert is_lacking(seen, seen.coverage, np.array([1, 1, 0.6])).tolist() == [[0, 1, 0], [0, 0, 0]]
    assert is_lacking(seen, seen.coverage / 2, np.full(3, np.nan))[1].tolist() == [1, 0, 0]
    assert is_whole(seen).tolist() == [[1, 0, 0], [0, 0, 0]]


def test_the_matrix(three):
    found = pathways.predict(three, table(a=["1.1.1.1", "3.3.3.3", "3.3.3.4"], b=["1.1.1.1"]))
    assert found.matrix().to_dict(as_series=False) == {"sample": ["a", "b"], "B-PWY": [1, 0]}


def test_minpath_takes_the_fewest_pathways(tmp_path):
    rows = {"wide": "123", "left": "14", "right": "25", "rest": "45", "lone": "3"}
    lines = (f"{name}\t1.1.1.{n}\n" for name, numbers in rows.items() for n in numbers)
    (tmp_path / "map").write_text("pathway\tec\n" + "".join(lines))
    model = pathways.train(
        definitions=pathways.read_definitions(tmp_path / "map"), method="minpath"
    )
    calls = pathways.predict(model, table(s=[f"1.1.1.{n}" for n in "12345"])).calls
    assert calls["pathway"].to_list() == ["rest", "wide"]
