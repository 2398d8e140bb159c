"""Delimited text to a frame of strings, with the line that each row came from."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import polars as pl

from leads_jax.errors import InputError, require
from leads_jax.formats.layout import Layout, find_layout, split_line
from leads_jax.formats.text import MAX_WHOLE, FilePath, read_blocks

MAX_FIELDS = 20_000

# The inverse of the escape in `output.write_table`.
_ESCAPED = r"^'('*[=+\-@])"


class Source(NamedTuple):
    """An open file whose layout is known. Its blocks can be read once."""

    path: FilePath
    layout: Layout
    top: str  # the first block
    blocks: Iterator[str]

    @classmethod
    def from_text(cls, path: FilePath, text: str) -> "Source":
        """A source for text that has been read already."""
        return cls(path, find_layout(text, path), text, iter([text]))

    def whole_text(self) -> str:
        """All the text at once, within the limit for that."""
        blocks, size = [], 0
        for block in self.blocks:
            blocks.append(block)
            size += len(block)
            require(size <= MAX_WHOLE, f"{self.path}: over the limit of {MAX_WHOLE >> 20:,} MB")
        return "".join(blocks)

    def first_rows(self) -> list[list[str]]:
        """A sample of the rows of data, each with the table's width."""
        skip, width = self.layout.skip, self.layout.width
        lines = itertools.islice(re.finditer(r".*\n?", self.top), skip, skip + 50)
        rows = (split_line(line[0].rstrip("\n"), self.layout.separator) for line in lines)
        data = (row for row in rows if any(row) and not row[0].startswith(("#", "```")))
        return [(row + [""] * width)[:width] for row in data]

    def columns(self, **positions: int | None) -> pl.DataFrame:
        """As `read_columns`. A column whose position is None is all null."""
        found = {name: at for name, at in positions.items() if at is not None}
        rows = read_columns(self.blocks, self.layout, self.path, found)
        return rows.with_columns(pl.lit(None, pl.String).alias(n) for n in positions.keys() - found)

    def refuse(self, rows: pl.DataFrame, cause: str) -> None:
        """If there are any `rows`, raise `cause`, filled in from the first of them."""
        for row in rows.head(1).iter_rows(named=True):
            raise InputError(f"{self.path}, line {row['line']}: {cause.format(**row)}")


def open_source(path: FilePath) -> Source:
    """Open a file and find its layout."""
    blocks = read_blocks(path)
    top = next(blocks)
    return Source(path, find_layout(top, path), top, itertools.chain([top], blocks))


def read_columns(
    blocks: str | Iterable[str], layout: Layout, path: FilePath, columns: Mapping[str, int]
) -> pl.DataFrame:
    """Columns at the given positions, under the given names, and `line`, counted from 1.

    Cells are trimmed text, or null where empty. Blank rows and comments are left out.
    """
    return pl.concat(
        clean(split_rows(text, line, layout, path), columns)
        for text, line in data_blocks(blocks, layout, path)
    )


def data_blocks(
    blocks: str | Iterable[str], layout: Layout, path: FilePath
) -> Iterator[tuple[str, int]]:
    """Each block's text below the header, with the number of its first line."""
    line, skip = 1 + layout.skip, layout.skip
    for block in [blocks] if isinstance(blocks, str) else blocks:
        start = 0
        for _ in range(skip):
            start = block.find("\n", start) + 1 or len(block)
        text, skip = block[start:], 0
        if '"' in text and layout.width > 1:
            text = _join_broken_cells(text, layout.separator)
        lines = text.count("\n")
        last = text[text.rfind("\n") + 1 :]
        if last.strip() and last[0] not in "#!`" and layout.header:
            found = len(split_line(last[: 1 << 16], layout.separator))
            if found < layout.width and len(last) < 1 << 16:
                raise InputError(f"{path}, line {line + lines}: the file ends inside a row")
        yield text, line
        line += lines


def _join_broken_cells(text: str, separator: str) -> str:
    """Put a quoted cell with line breaks on one line. Blank lines keep the numbering."""
    words = rf'[^"\n{separator}]*+'
    cell = rf'"(?<![^\n{separator}]"){words}(?:\n{words}){{1,50}}"(?![^\n{separator}]).*'
    return re.sub(cell, lambda m: m[0].replace("\n", " ") + "\n" * m[0].count("\n"), text)


def split_rows(text: str, line: int, layout: Layout, path: FilePath) -> pl.DataFrame:
    """Raw fields `f0`, `f1`, ... and `line`. A row with too many fields is an error."""
    separator, width = layout.separator, layout.width
    require(width <= MAX_FIELDS, f"{path}: over the limit of {MAX_FIELDS:,} fields a row")
    # A field costs memory even where its row leaves it out.
    is_filled = width * text.count("\n") <= max(2 * len(text), 1 << 24)
    require(is_filled, f"{path}: from line {line} on, nearly all rows are empty or short")
    if separator == " ":
        text, separator = re.sub(r" +", "\t", re.sub(r"(?m)^ +", "", text)), "\t"
    elif separator != "\t":
        text = text.replace(f'{separator} "', f'{separator}"').replace('" \n', '"\n')
    fields = [f"f{position}" for position in range(width + 1)]
    try:
        rows = pl.read_csv(
            # A first row of full width keeps polars from taking the width from the data.
            (separator * width + "\n" + text).encode(),
            has_header=False,
            separator=separator,
            # Annotators write bare quotes in tab-separated text; `clean` removes whole pairs.
            quote_char=None if separator == "\t" else '"',
            schema=dict.fromkeys(fields, pl.String),
            truncate_ragged_lines=True,
        )[1:]
    except pl.exceptions.PolarsError as error:
        odd = (n for n, row in enumerate(text.split("\n"), line) if row.count('"') % 2)
        raise InputError(f"{path}, line {next(odd, line)}: a quote is out of place") from error
    if separator != "\t" and '"""' in text:  # Such quotes are text, so give `clean` a pair.
        cells = pl.col(pl.String)
        quoted = cells.str.replace_all('"', '""').str.replace(r"(?s)^.*$", '"$0"')
        rows = rows.with_columns(pl.when(cells.str.starts_with('"')).then(quoted).otherwise(cells))
    rows = rows.with_row_index("line", line)
    first = pl.col("f0").fill_null("").str.strip_chars(' "')
    doubtful = rows.filter((first == "") | first.str.contains(r"^(#|!|```)"))
    if doubtful.height:
        rest = pl.concat_str(pl.lit(""), *fields[1:], ignore_nulls=True).str.strip_chars(' "')
        blank = doubtful.filter((rest == "") | first.str.contains(r"^(##|# |!)"))
        rows = rows.filter(~pl.col("line").is_in(blank["line"].implode()))
    long = rows["line"].filter(rows[fields[-1]].str.strip_chars(' "') != "")
    if len(long):
        raise InputError(f"{path}, line {long[0]}: more than the table's {width} fields")
    return rows


def clean(rows: pl.DataFrame, columns: Mapping[str, int]) -> pl.DataFrame:
    """`line`, and the raw fields at the given positions under the given names.

    Cells lose quotes, spaces at the ends and the spreadsheet escape, and are null where empty.
    """
    trimmed = {name: pl.col(f"f{at}").str.strip_chars() for name, at in columns.items()}
    rows, cells = rows.select("line", **trimmed), pl.col(pl.String)
    # Few columns have quotes or escapes, and looking is far quicker than removing them.
    marked = rows.select((cells.str.starts_with('"') | cells.str.starts_with("'")).any())
    rows = rows.with_columns(
        _unquoted(pl.col(one.name)).alias(one.name) for one in marked if one[0]
    )
    return rows.with_columns(pl.when(cells != "").then(cells))


def _unquoted(cells: pl.Expr) -> pl.Expr:
    inner = cells.str.strip_prefix('"').str.strip_suffix('"')
    return (
        pl.when(cells.str.starts_with('"') & cells.str.ends_with('"'))
        .then(inner.str.replace_all('""', '"', literal=True).str.strip_chars())
        .otherwise(cells)
        .str.replace(_ESCAPED, "$1")
    )


def unescape(name: str) -> str:
    """A name from a header, without the spreadsheet escape."""
    return re.sub(_ESCAPED, r"\1", name) if name.startswith("'") else name
