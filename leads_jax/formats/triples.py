"""Tables of head, relation and tail."""

import logging

import numpy as np
import polars as pl

from leads_jax.errors import require
from leads_jax.formats.layout import Layout, column_key
from leads_jax.formats.matrix import parse_numbers
from leads_jax.formats.table import open_source, read_columns
from leads_jax.formats.text import FilePath

COLUMNS = ("head", "relation", "tail")

_log = logging.getLogger(__name__)
_NAMES = {
    "head": ("head", "subject", "source", "from", "headlabel", "headid", "entity1"),
    "relation": ("relation", "predicate", "rel", "relationlabel", "relationid", "metaedge"),
    "tail": ("tail", "object", "target", "to", "taillabel", "tailid", "entity2"),
}
_HINT = "name the columns head, relation and tail"


def read_triples(path: FilePath) -> pl.DataFrame:
    """Columns `head`, `relation` and `tail` as text, and `weight` if the header names one.

    A header finds them by name; without one they are the file's three columns, in that order.
    """
    source = open_source(path)
    source.layout.expect(path, {"table"}, "a table of triples")
    width = source.layout.width
    require(width >= 3, f"{path}: triples need three columns, and this has {width}")
    layout = _settle_header(source.top, source.layout, path)
    if layout.skip > bool(layout.header):
        _log.info("%s: the triples start on line %d", path, layout.skip + 1)
    rows = read_columns(source.blocks, layout, path, _positions(layout, path))
    require(rows.height, f"{path}: there are no triples")
    if "extra" in rows.columns:
        # N-Triples ends each line with a full stop.
        source.refuse(rows.filter(pl.col("extra") != "."), f"over three columns; {_HINT}")
        rows = rows.drop("extra")
    for column in rows.columns:
        source.refuse(rows.filter(pl.col(column).is_null()), f"the {column} is missing")
    if "weight" in rows.columns:
        weights = parse_numbers(rows["weight"], layout.separator)
        wrong = rows.filter(~(np.isfinite(weights) & (weights > 0)))
        source.refuse(wrong, "the weight {weight!r:.40} is not a plain number above 0")
        rows = rows.with_columns(weight=weights)
    return rows.drop("line")


def _settle_header(text: str, layout: Layout, path: FilePath) -> Layout:
    """Any word can be an entity, so a header is a row that names the relation's column."""
    if layout.column(*_NAMES["relation"]) is not None:
        return layout
    every = {str(position): position for position in range(min(layout.width, 100))}
    rows = read_columns(text, layout, path, every)
    if layout.header:
        # Neither a known header nor a known relation: a guess could lose or invent a triple.
        is_triple = layout.header[1] in rows["1"]
        require(is_triple, f"{path}, line {layout.skip}: if this is a header, {_HINT}")
        return layout._replace(header=(), skip=layout.skip - 1)
    if rows.height:
        line, *cells = rows.row(0)
        for position, cell in enumerate(cells):
            if column_key(cell or "") in _NAMES["relation"] and cell not in rows[str(position)][1:]:
                return layout._replace(header=tuple(cell or "" for cell in cells), skip=line)
    return layout


def _positions(layout: Layout, path: FilePath) -> dict[str, int]:
    if not layout.header:
        return {"head": 0, "relation": 1, "tail": 2} | ({"extra": 3} if layout.width > 3 else {})
    found = {name: layout.column(*words) for name, words in _NAMES.items()}
    if layout.width == 3 and found == {"head": None, "relation": 1, "tail": None}:
        found = {"head": 0, "relation": 1, "tail": 2}
    require(None not in found.values(), f"{path}, line {layout.skip}: {_HINT}")
    found["weight"] = layout.column("weight")
    return {name: position for name, position in found.items() if position is not None}
