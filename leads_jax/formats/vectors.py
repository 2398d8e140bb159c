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
    key = layout.column("ec", "ec number", "enzyme") or 0
    # A column with no title, before the ECs, holds the row numbers that R and pandas write.
    columns = {
        f"v{at}": at for at in range(layout.width) if at > key or (at < key and layout.header[at])
    }
    require(columns, f"{path}: no row is an EC number followed by numbers")
    rows = source.columns(name=key, **columns)
    cells = pl.concat(rows.select(list(columns)).get_columns())
    numbers = np.where(cells.is_null(), np.nan, parse_numbers(cells, layout.separator))
    numbers = numbers.reshape(len(columns), rows.height)
    numeric = np.isfinite(numbers).any(axis=1)
    values, vectors = np.array(list(columns))[numeric], numbers[numeric].T.astype(np.float32)
    found = (rows.height, len(values))
    if sizes and (int(sizes[1]), int(sizes[2])) != found:
        raise InputError(
            f"{path}: holds {found[0]} × {found[1]} numbers, not {sizes[1]} × {sizes[2]}"
        )

    ecs = [parse_ec(name) if name and is_enzyme(name) else None for name in rows["name"]]
    rows = rows.with_columns(ec=pl.Series(ecs, dtype=pl.String))
    others = rows["name"].filter(rows["ec"].is_null()).to_list()
    rows, vectors = rows.drop_nulls("ec"), vectors[rows["ec"].is_not_null().to_numpy()]
    require(vectors.size, f"{path}: no row is an EC number followed by numbers")
    source.refuse(rows.filter(~pl.col("ec").is_first_distinct()), "{ec} appears twice")
    for row, column in np.argwhere(~np.isfinite(vectors))[:1].tolist():
        wrong = rows[row].with_columns(value=pl.col(values[column]).fill_null(""))
        source.refuse(wrong, "{ec} has the value {value!r:.40}, which is not a finite number")
    if others:
        _log.info("%s: left out %d rows that are not ECs: %s", path, len(others), some(others))
    if worded := [at + 1 for n, at in columns.items() if n not in values and rows[n].count()]:
        _log.info("%s: left out columns with no numbers: %s", path, some(worded))
    return rows["ec"].sort().to_list(), vectors[rows["ec"].arg_sort().to_numpy()]
