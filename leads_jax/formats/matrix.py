"""Tables of numbers with named rows and columns, read in blocks into sparse matrices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import scipy.sparse

from leads_jax.errors import InputError, require
from leads_jax.formats.layout import split_line
from leads_jax.formats.table import Source, data_blocks, unescape

# Few enough cells at a time to stay in the processor's cache.
_CELLS_AT_ONCE = 1 << 18
_TAB, _ZERO = ord("\t"), ord("0")


class CountTable(NamedTuple):
    """Samples by named columns."""

    samples: list[str]
    columns: list[str]
    values: scipy.sparse.csr_array  # float32


class Grid(NamedTuple):
    """The rows of a file. `values` has every column; those not read as numbers are zero."""

    labels: list[list[str]]  # for each row, the cells of the label columns
    lines: list[int]
    values: scipy.sparse.csr_array


def read_grid(source: Source, labels: Sequence[int], numbers: Sequence[int], least: int) -> Grid:
    """Read the columns `labels` as text and `numbers` as numbers, below a header. Blank is 0.

    `least` is the one negative value allowed, or 0.
    """
    path, layout = source.path, source.layout
    wanted = np.zeros(layout.width, bool)
    wanted[list(numbers)] = True
    last, step = max(labels), max(1, _CELLS_AT_ONCE // layout.width)
    names, lines, parts = [], [], []
    for text, first in data_blocks(source.blocks, layout, path):
        rows = []
        for line, row in enumerate(text.split("\n"), first):
            if row := _with_tabs(row, line, source):
                cells = row.split("\t", last + 1)
                names.append([unescape(cells[position].strip()) for position in labels])
                lines.append(line)
                rows.append(row)
        for start in range(0, len(rows), step):
            at = lines[len(lines) - len(rows) + start :]
            parts.append(_parse_rows(rows[start : start + step], at, wanted, least, source))
    require(parts, f"{path}: the table has no rows")
    return Grid(names, lines, scipy.sparse.vstack(parts, format="csr"))


def _with_tabs(row: str, line: int, source: Source) -> str:
    """A row as exactly the table's number of tab-separated fields; empty if it holds no data."""
    separator, width = source.layout.separator, source.layout.width
    if not row.strip(separator + ' "') or row.startswith(("# ", "##", "```")):
        return ""
    if '"' in row or separator == " ":
        row = "\t".join(cell.replace("\t", " ") for cell in split_line(row, separator))
    elif separator != "\t":
        row = row.replace("\t", " ").replace(separator, "\t")
    fields, headed = row.count("\t") + 1, len(source.layout.header)
    if fields == width == headed:
        return row
    cells = row.split("\t")
    if row.startswith("#") and not any(cells[1:]):
        return ""
    named = max((i + 1 for i, name in enumerate(source.layout.header) if name), default=0)
    if fields < named or "".join(cells[headed:]).strip():
        raise InputError(f"{source.path}, line {line}: {fields} fields, in a table of {headed}")
    return "\t".join((cells + [""] * width)[:width])


def _parse_rows(
    rows: list[str], lines: list[int], wanted: np.ndarray, least: int, source: Source
) -> scipy.sparse.csr_array:
    """Most cells are blank or one digit, so only the others are cut out and parsed as text."""
    raw = np.frombuffer("\t".join(["", *rows, ""]).encode(), np.uint8)
    tabs = np.flatnonzero(raw == _TAB)
    first = raw[1:][tabs[:-1]]
    long = (raw[1:].take(tabs[:-1] + 1, mode="clip") != _TAB) & (first != _TAB)
    filled = long | ((first != _ZERO) & (first != _TAB))
    cells = np.flatnonzero(filled.reshape(len(rows), -1) & wanted).astype(np.int32)
    values = (first[cells] - np.uint8(_ZERO)).astype(np.float32)
    others = np.flatnonzero(long[cells] | (values > 9))
    row, column = np.divmod(cells, np.int32(len(wanted)))
    if len(others):
        starts = tabs[cells[others]]
        lengths = tabs[cells[others] + 1] - starts
        spans = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        texts = pl.Series([raw[spans[1:]].tobytes().decode()]).str.split("\t")[0]
        values[others] = parsed = parse_numbers(texts, source.layout.separator)
        for bad in np.flatnonzero(~is_count(parsed, least))[:1]:
            line, name = lines[row[others[bad]]], source.layout.header[column[others[bad]]]
            where = f"{source.path}, line {line}, column {name}"
            raise InputError(f"{where}: {not_a_count(texts[int(bad)], parsed[bad])}")
    pointers = np.searchsorted(row, np.arange(len(rows) + 1)).astype(np.int32)
    part = scipy.sparse.csr_array((values, column, pointers), (len(rows), len(wanted)))
    part.eliminate_zeros()
    return part


def parse_numbers(texts: pl.Series, separator: str) -> np.ndarray:
    """Cells as float32: 0 where blank, NaN where not a number. Semicolons imply decimal commas."""
    values = texts.cast(pl.Float32, strict=False)
    if values.has_nulls():
        plain = texts.fill_null("").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
        plain = plain.str.replace("^'", "").str.replace("−", "-")
        # Without semicolons, 1,234 might be a thousand.
        decimal = r"^(-?\d*),(\d+)" if separator == ";" else r"^(-?\d*),(\d{1,2}|\d{4,})$"
        if separator == ";" and plain.str.contains(decimal + "$").any():
            # Beside decimal commas, 1.500 might be fifteen hundred.
            plain = plain.str.replace(r"^-?[1-9]\d{0,2}\.\d{3}$", "nan")
        plain = plain.str.replace(decimal, "$1.$2").replace({"": "0", "false": "0", "true": "1"})
        values = plain.cast(pl.Float32, strict=False)
    return values.to_numpy()


def is_count(values: np.ndarray, least: int) -> np.ndarray:
    """Whether each value is finite, and not negative unless it is `least`."""
    return np.isfinite(values) & ((values >= 0) | (values == least))


def not_a_count(text: str, value: float) -> str:
    if value < 0:
        return f"{text[:40]!r} is negative"
    marked = "," in text or "." in text
    advice = " (write it with one kind of decimal mark and no thousands marks)" if marked else ""
    return f"{text[:40]!r} is not a finite number{advice}"


def merge_columns(
    samples: list[str], names: Sequence[str | None], values: scipy.sparse.csr_array
) -> CountTable:
    """Sort the columns by name, summing those that share one and dropping those with none."""
    columns = sorted({name for name in names if name is not None})
    position: dict[str | None, int] = {name: i for i, name in enumerate(columns)}
    target = np.array([position.get(name, -1) for name in names], np.int32)[values.indices]
    merged = scipy.sparse.csr_array(
        (np.where(target < 0, np.float32(0), values.data), target.clip(0), values.indptr.copy()),
        (len(samples), max(len(columns), 1)),
    )
    merged.eliminate_zeros()
    merged.sum_duplicates()
    return CountTable(samples, columns, merged if columns else merged[:, :0])


def from_long(samples: list[str], rows: pl.DataFrame) -> CountTable:
    """A table from rows of `sample`, `column` and `value`. Repeats are summed."""
    columns = rows["column"].unique().sort().to_list()
    at = [
        rows[name].cast(pl.Enum(names)).to_physical().cast(pl.Int32).to_numpy()
        for name, names in (("sample", samples), ("column", columns))
    ]
    counts = rows["value"].cast(pl.Float32).to_numpy()
    values = scipy.sparse.csr_array((counts, tuple(at)), (len(samples), len(columns)))
    values.eliminate_zeros()
    return CountTable(samples, columns, values)


def stack_tables(tables: Sequence[CountTable]) -> CountTable:
    """One table with the samples of all, over the union of their columns."""
    if len(tables) == 1:
        return tables[0]
    values = scipy.sparse.block_diag([table.values for table in tables], format="csr")
    samples = [sample for table in tables for sample in table.samples]
    return merge_columns(samples, [name for table in tables for name in table.columns], values)
