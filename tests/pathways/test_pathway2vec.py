from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from leads_jax.embedding.walks import WalkSettings
from leads_jax.errors import InputError
from leads_jax.formats.definitions import Definitions
from leads_jax.pathways.pathway2vec import PAPER, build_graph, embed_ecs


def tables(steps, equations):
    return (
        Definitions(
            pl.DataFrame(), pl.DataFrame(steps, ["pathway", "reaction", "ecs"], orient="row")
        ),
        pl.DataFrame(equations, ["reaction", "ecs", "left", "right"], orient="row"),
    )


def test_the_graph_worked_on_paper():
    steps = [("P", "r1", ["1.1.1.1"]), ("Q", "r1", ["1.1.1.1"]), ("Q", "lost", ["9.9.9.9"])]
    equations = [
        ("r1", ["1.1.1.2"], ["a"], ["b"]),
        ("r2", ["2.1.1.1"], ["b"], ["b", "P"]),
        ("unused", [], ["x"], ["y"]),
    ]
    names, graph = build_graph(*tables(steps, equations))
    assert names == ["1.1.1.1", "1.1.1.2", "2.1.1.1", "P", "a", "b", "P", "Q"]
    assert graph.types.tolist() == [0, 0, 0, 1, 1, 1, 2, 2]
    lists = np.split(graph.neighbours, graph.start[1:, 0])
    assert [ids.tolist() for ids in lists] == [
        *([4, 5], [4, 5], [3, 5]),
        *([2, 5], [0, 1, 5, 6, 7], [0, 1, 2, 3, 4, 6, 7]),
        *([4, 5, 7], [4, 5, 6]),
    ]


def test_ecs_of_one_pathway_lie_close():
    """Eight chains of five reactions, all of which use water."""
    cells = list(np.ndindex(8, 5))
    steps = [(f"P{p}", f"r{p}.{i}", [f"1.1.{p + 1}.{i + 1}"]) for p, i in cells]
    equations = [(f"r{p}.{i}", [], [f"c{p}.{i}", "water"], [f"c{p}.{i + 1}"]) for p, i in cells]
    definitions, equations = tables(steps, equations)
    equations = equations.cast({"ecs": pl.List(pl.String)})
    settings = replace(PAPER, dim=16, walks_per_node=20, batch=2, walk=WalkSettings(length=40))
    calls = []
    ecs, vectors = embed_ecs(definitions, equations, settings, 0, lambda *at: calls.append(at))
    assert (ecs, calls[-1]) == ([step[2][0] for step in steps], (20, 20))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (unit @ unit.T - 2 * np.eye(40)).argmax(axis=1)
    assert np.mean(nearest // 5 == np.arange(40) // 5) > 0.9
    np.testing.assert_array_equal(embed_ecs(definitions, equations, settings)[1], vectors)


def test_definitions_that_match_no_equation_are_refused():
    with pytest.raises(InputError, match="no reaction of the pathway definitions"):
        build_graph(*tables([("P", "1.1.1.1", ["1.1.1.1"])], [("r", ["1.1.1.1"], ["a"], ["b"])]))
