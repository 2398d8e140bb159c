import polars as pl
import pytest

from leads_jax import go
from leads_jax.go.methods.transe import training_graph
from leads_jax.go.splits import hold_out, novel_annotations, scenario
from tests.go.test_ontology import CHAIN, A, B, C, D, E
from tests.go.world import gaf_row


@pytest.fixture
def two(ontology_of, release_of):
    ontology = ontology_of(*CHAIN)
    first = release_of(ontology, gaf_row("x", "GO:0000040"), gaf_row("y", B))
    rows = [("x", D), ("x", C), ("x", E), ("y", "GO:0000040"), ("new", D)]
    return first, release_of(ontology, *(gaf_row(*row, qualifier="enables") for row in rows))


def test_novel_is_new_unimplied_and_of_a_known_gene_and_term(two, pairs):
    assert pairs(two[0], novel_annotations(*two)) == {("y", D)}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("1", {("x", C), ("y", D)}),
        ("2.1", {("x", C), ("y", D), ("x", B), ("y", C), ("y", A)}),
        ("2.2", {("x", C), ("y", D), ("x", B), ("y", C), ("y", A), ("x", A)}),
    ],
)
def test_scenarios_are_split_in_half(two, pairs, name, expected):
    validation, test = (pairs(two[0], half) for half in scenario(*two, name))
    assert validation | test == expected
    assert (len(validation), len(test)) == (len(expected) // 2, (len(expected) + 1) // 2)


@pytest.mark.parametrize(("depth", "inferred"), [(1, 2), (2, 3), (None, 4)])
def test_the_graph_has_annotations_links_and_weighted_ancestors(two, depth, inferred):
    settings = go.Settings("transe-tpr", tpr_depth=depth, tpr_weight=0.5)
    graph = training_graph(two[0], settings)
    # Entities: x, y, A, B, C, D. Relations: the aspect, is_a, part_of.
    plain = [[0, 0, 5], [1, 0, 3], [3, 1, 2], [4, 2, 3], [5, 1, 4]]
    assert training_graph(two[0], go.Settings("transe")).triples.tolist() == plain
    assert graph.weights.tolist() == [1] * 5 + [0.5] * inferred


def test_validation_takes_the_newest_curated_and_whole_electronic_rules(ontology_of, release_of):
    curated = [gaf_row(f"c{n}", D, date=f"{2000 + n}0101") for n in range(20)]
    rules = [gaf_row(f"e{n}", E, "IEA", date="20300101", support=f"R:{n // 2}") for n in range(400)]
    negative = gaf_row("n", C, qualifier="NOT", date="20400101")
    release = release_of(ontology_of(*CHAIN), *curated, *rules, negative)
    kept = hold_out(release, 0.2).rows
    assert kept.filter(pl.col("evidence") == "IDA")["date"].dt.year().to_list() == [
        *range(2000, 2016),
        2040,
    ]
    by_rule = kept.filter(pl.col("evidence") == "IEA")["support"].value_counts()
    assert set(by_rule["count"]) == {2}
    assert 140 < len(by_rule) < 180


def test_random_days_go_whole_and_differ_by_seed(earlier):
    def lost(seed):
        rows = hold_out(earlier, seed=seed, newest=False).rows
        days = [set(r.filter(pl.col("evidence") == "IDA")["date"]) for r in (earlier.rows, rows)]
        whole = earlier.rows.filter(pl.col("evidence") == "IDA", pl.col("date").is_in(days[1]))
        assert len(whole) == (rows["evidence"] == "IDA").sum()
        return days[0] - days[1]

    assert lost(0) == lost(0) != lost(1)


def test_without_dates_validation_is_random(ontology_of, release_of):
    release = release_of(ontology_of(*CHAIN), *(f"g{n}\t{D}\n" for n in range(500)))
    first, second = (hold_out(release, 0.2, seed).rows for seed in (0, 1))
    assert 370 < len(first) < 430
    assert not first.equals(second)
