"""Embeddings of EC numbers, as word2vec's text or as a table."""

import logging
import re

import numpy as np
import polars as pl

from leads_jax.errors import InputError, require
from leads_jax.formats.ec import is_enzyme, parse_ec
from leads_jax.formats.matrix import parse_numbers
from leads_jax.formats.names import some
from leads_jax.formats.table import Source
from leads_jax.formats.text import FilePath, read_text

MAX_DIM = 4096

_log = logging.getLogger(__name__)


def read_ec_vectors(path: FilePath) -> tuple[list[str], np.ndarray]:
    """Sorted EC numbers and their vectors, from rows of a name and then numbers.

    Rows for other things, such as the compounds and pathways of a whole graph, are left out.
    """
    text = read_text(path)
    sizes = re.match(r'\s*"?(\d{1,9})"?[ \t,;]+"?(\d{1,9})"?[ \t,;]*\n', text)
    if sizes:
        text = "\n" * sizes[0].count("\n") + text[sizes.end() :]
    source = Source.from_text(path, text)
    layout = source.layout
    layout.expect(path, {"table"}, "a table of embeddings")
    require(
        1 < layout.width <= MAX_DIM + 1, f"{path}: needs an EC and 1 to {MAX_DIM} numbers a row"
    )
    values = [f"v{position}" for position in range(1, layout.width)]
    rows = source.columns(name=0, **{name: at for at, name in enumerate(values, 1)})
    while values and rows[values[-1]].null_count() == rows.height:
        values.pop()
    found = (rows.height, len(values))
    if sizes and (int(sizes[1]), int(sizes[2])) != found:
        raise InputError(
            f"{path}: holds {found[0]} × {found[1]} numbers, not {sizes[1]} × {sizes[2]}"
        )

    ecs = [parse_ec(name) if name and is_enzyme(name) else None for name in rows["name"]]
    rows = rows.with_columns(ec=pl.Series(ecs, dtype=pl.String))
    others = rows["name"].filter(rows["ec"].is_null()).to_list()
    rows = rows.drop_nulls("ec")
    require(rows.height and values, f"{path}: no row is an EC number followed by numbers")
    source.refuse(rows.filter(~pl.col("ec").is_first_distinct()), "{ec} appears twice")
    cells = pl.concat(rows.select(values).get_columns())
    numbers = np.where(cells.is_null(), np.nan, parse_numbers(cells, layout.separator))
    vectors = numbers.reshape(len(values), -1).T.astype(np.float32)
    wrong = rows.filter(pl.Series(~np.isfinite(vectors).all(axis=1)))
    source.refuse(wrong, "{ec} has a value that is missing or not a finite number")
    if others:
        _log.info("%s: left out %d rows that are not ECs: %s", path, len(others), some(others))
    return rows["ec"].sort().to_list(), vectors[rows["ec"].arg_sort().to_numpy()]
