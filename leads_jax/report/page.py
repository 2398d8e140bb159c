"""Self-contained HTML pages, with tables that can be searched, filtered and sorted."""

import base64
import gzip
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import jinja2
import polars as pl

from leads_jax import __version__
from leads_jax.formats.output import open_output
from leads_jax.formats.text import FilePath

# Below this, data stays readable in the page's source.
_COMPRESS_ABOVE = 1 << 19


@dataclass(frozen=True)
class Column:
    """How to show one column of a frame.

    A "bar" is a number from 0 to 1, a "badge" one of a few words, and a "list" text joined by
    commas. A `filter` gets a menu of its values. A `detail` shows only in an opened row.
    """

    name: str
    label: str
    kind: Literal["text", "code", "number", "bar", "badge", "list"] = "text"
    digits: int = 2
    filter: bool = False
    detail: bool = False
    help: str = ""


def pack_table(frame: pl.DataFrame, columns: Sequence[Column]) -> str:
    """A frame as text for the `table` macro. Columns that are absent or all null are left out.

    Each column is its sorted distinct values and a code per row, so the page searches each
    value once and sorts by code. Code 0 is null.
    """
    packed = []
    for column in columns:
        cells = frame.get_column(column.name, default=pl.Series([], dtype=pl.String))
        if cells.dtype == pl.Boolean:
            cells = cells.replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
        elif cells.dtype.is_float():
            cells = cells.cast(pl.Float64).round(column.digits)
            cells = cells.set(~cells.is_finite().fill_null(False), None)
        elif not cells.dtype.is_numeric():
            cells = cells.cast(pl.String).replace("", None)
        if cells.count():
            values = [None, *cells.drop_nulls().unique().sort().to_list()]
            codes = cells.rank("dense").fill_null(0).to_list()
            packed.append(asdict(column) | {"values": values, "codes": codes})
    text = json.dumps({"rows": frame.height, "columns": packed}, separators=(",", ":"))
    if len(text) > _COMPRESS_ABOVE:
        return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()
    return text.replace("<", "\\u003c")  # Nothing in the data can end its script element.


def write_page(path: FilePath, template: str, **context: Any) -> None:
    """Fill in a template that extends `base.html`, escaping all text, and write it whole."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("leads_jax.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).render(version=__version__, **context)
    with open_output(path) as stream:
        stream.write(page.encode(errors="replace"))
