"""pathway2vec: EC vectors from walks on the graph of enzymes, compounds and pathways."""

import logging
from typing import NamedTuple

import jax
import numpy as np
import polars as pl

from leads_jax.embedding import skipgram
from leads_jax.embedding.skipgram import Settings
from leads_jax.embedding.walks import Graph, make_graph
from leads_jax.errors import require
from leads_jax.formats.definitions import Definitions
from leads_jax.hooks import Progress

TYPES = ("ec", "compound", "pathway")
#: Section 5.2 of the leADS paper.
PAPER = Settings()

_log = logging.getLogger(__name__)


class Metabolism(NamedTuple):
    """A graph whose node `i` has the name `names[i]` and the type `TYPES[graph.types[i]]`."""

    names: list[str]
    graph: Graph


def build_graph(definitions: Definitions, equations: pl.DataFrame) -> Metabolism:
    """The paper's "uec" graph, from the reactions that have an EC or are in a pathway.

    A reaction links its ECs and its pathways to its compounds, and each substrate to each product.
    Pathways that share a reaction are linked; ECs never are. The ECs come first, in sorted order.
    """
    steps = definitions.steps
    enzymes = _each(
        pl.concat([rows.select("reaction", "ecs") for rows in (steps, equations)]), "ecs"
    )
    pathways = steps.select("reaction", name="pathway")
    described = steps["reaction"].is_in(equations["reaction"].implode())
    require(described.any(), "no reaction of the pathway definitions is among the equations")
    wanted = pl.concat([enzymes, pathways])["reaction"]
    equations = equations.filter(pl.col("reaction").is_in(wanted.implode()))
    left, right = _each(equations, "left"), _each(equations, "right")
    compounds = pl.concat([left, right])
    links = pl.concat(
        [
            _links(enzymes, "ec", compounds, "compound"),
            _links(left, "compound", right, "compound"),
            _links(compounds, "compound", pathways, "pathway"),
            _links(pathways, "pathway", pathways, "pathway"),
        ]
    ).filter(pl.col("source") != pl.col("target"))
    nodes = pl.concat([links["source"], links["target"]]).unique().sort()
    edges = links.select(pl.all().cast(pl.Enum(nodes)).to_physical()).to_numpy()
    graph = make_graph(edges, nodes.str.head(1).cast(pl.Int32).to_numpy())
    sizes = np.bincount(graph.types, minlength=len(TYPES))
    require(sizes[0], "no reaction with an equation has an EC number")
    _log.info(
        "pathway2vec: %d ECs, %d compounds, %d pathways, %d links; %d of %d steps lack an equation",
        *(*sizes, np.size(graph.neighbours) // 2, (~described).sum(), len(described)),
    )
    return Metabolism(nodes.str.slice(1).to_list(), graph)


def embed_ecs(
    definitions: Definitions,
    equations: pl.DataFrame,
    settings: Settings = PAPER,
    seed: int = 0,
    progress: Progress | None = None,
) -> tuple[list[str], np.ndarray]:
    """The EC numbers that have a reaction with an equation, sorted, and a vector for each."""
    names, graph = build_graph(definitions, equations)
    vectors = skipgram.fit(jax.random.key(seed), graph, settings, progress=progress)
    ecs = np.count_nonzero(graph.types == 0)
    return names[:ecs], vectors[:ecs]


def _each(reactions: pl.DataFrame, column: str) -> pl.DataFrame:
    return reactions.select("reaction", name=column).explode("name").drop_nulls().unique()


def _links(first: pl.DataFrame, kind: str, second: pl.DataFrame, other: str) -> pl.DataFrame:
    """Pairs that share a reaction. A digit for the type keeps apart equal names of two types."""
    return first.join(second, "reaction").select(
        source=str(TYPES.index(kind)) + pl.col("name"),
        target=str(TYPES.index(other)) + pl.col("name_right"),
    )
