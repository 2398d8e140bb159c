"""Tables of enzymes or pathways by sample: wide either way round, or long."""

import logging
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from leads_jax.errors import InputError, require
from leads_jax.formats.ec import is_enzyme, parse_enzyme, split_ecs
from leads_jax.formats.layout import column_key
from leads_jax.formats.matrix import (
    CountTable,
    from_long,
    is_count,
    merge_columns,
    not_a_count,
    parse_numbers,
    read_grid,
)
from leads_jax.formats.names import SAMPLE_COLUMNS, check_samples, sample_name, some
from leads_jax.formats.table import Source, open_source, unescape
from leads_jax.formats.text import FilePath, WrongKindError

__all__ = ["CountTable", "match_samples", "read_calls", "read_ec_table", "read_label_table"]

log = logging.getLogger(__name__)

GENE_COLUMNS = ("gene", "gene id", "locus tag", "locus", "protein", "protein id", "query", "orf")
_COUNTS = ("count", "counts", "taxon function abun", "abundance", "copies", "n", "value")
_STRATA = ("taxon", "taxa", "taxonomy", "seq", "sequence", "otu", "asv", "species", "genus")
_PATHWAYS = ("pathway", "pathway id", "pathways", "pwy")
_DESCRIPTIONS = re.compile(r"(ec|enzyme|pathway|common)?(description|name|definition)|metadata.*|")
_MEANT_AS_NUMBER = re.compile(
    r"(?i)[-+−]?(\d[\d,]*\.?\d*|\.\d+)(e[-+]?\d+)?|true|false|n/?a|nan|inf"
)
_TOTALS = ("total", "totals", "sum", "grandtotal")
_WHOLE = ("", "all", *_TOTALS)


def read_ec_table(path: FilePath) -> CountTable:
    """Counts by canonical EC number or MetaCyc reaction id; spellings of one number are summed."""
    source = open_source(path)
    source.layout.expect(path, {"table"}, "a table of EC counts by sample")
    position = enzyme_column(source)
    if is_gene_list(source, position):
        raise WrongKindError(path, "a list of one genome's ECs", "a table of EC counts by sample")
    table = ec_counts(source, position, sample_name(Path(path)))
    log.info("%s: read %d samples and %d enzymes", path, *table.values.shape)
    return table


def enzyme_column(source: Source) -> int | None:
    """As `find_enzymes`, but refuse pathway definitions and calls, which also hold ECs."""
    position, column = find_enzymes(source), source.layout.column
    calls = None not in (column(*_PATHWAYS), column("present", "probability"))
    if calls or _share_of_pathways([row[0] for row in source.first_rows()]) > 0.3:
        raise WrongKindError(source.path, "a table of pathways", "enzymes")
    return position


def find_enzymes(source: Source) -> int | None:
    """The column of a plain table that holds the enzymes, or None if the header does."""
    layout, rows = source.layout, source.first_rows()
    named = layout.column("ec", "ec number", "ec numbers", "ecs")
    if named is not None and not any(map(is_enzyme, layout.header[-3:])):
        return named

    def holds_enzymes(cell: str) -> bool:
        return is_enzyme(cell) or any(map(is_enzyme, split_ecs(cell)[:1]))

    def strength(cells: Sequence[str]) -> tuple[bool, float]:
        """Whether most cells hold enzymes, and the share that could not be version numbers."""
        cells = [cell for cell in cells if cell not in ("", "-", "NA") and cell[:2] != "UN"]
        found = [cell for cell in cells if holds_enzymes(cell)]
        sure = sum(not re.fullmatch(r"\d+\.\d+\.\d+", cell) for cell in found)
        return 2 * len(found) >= len(cells) > 0, sure / max(len(cells), 1)

    ends = {*range(min(layout.width, 12)), layout.width - 1}
    choices: dict[int | None, tuple[bool, float]] = {
        position: strength([row[position] for row in rows]) for position in sorted(ends)
    }
    choices[None] = strength(
        [name for name in layout.header[-200:] if name.lower() not in SAMPLE_COLUMNS]
    )
    best = max(choices, key=lambda position: choices[position])
    if not choices[best][0]:
        if _share_of_pathways([*layout.header, *(row[0] for row in rows)]) > 0.3:
            raise WrongKindError(source.path, "a table of pathways", "enzymes")
        raise WrongKindError(source.path, "a table with no column or header of ECs", "enzymes")
    return best


def is_gene_list(source: Source, position: int | None) -> bool:
    """Whether each row is one gene, and not a set of counts."""
    layout = source.layout
    if position is None or layout.column(*_COUNTS) is not None:
        return False
    if layout.column(*GENE_COLUMNS) not in (None, position):
        return True
    if layout.column(*SAMPLE_COLUMNS) is not None:
        return False
    # Before the EC, a number is a gene's id; after it, a count.
    numeric = _numeric_columns(source, position)
    return not numeric or (numeric == [0] and position == 1 and not layout.header)


def ec_counts(source: Source, position: int | None, name: str) -> CountTable:
    """A plain table's counts, given its `enzyme_column` and a `name` for an unnamed sample."""
    layout = source.layout
    if position is None:
        return _samples_in_rows(source, parse_enzyme, 0)
    sample, count = layout.column(*SAMPLE_COLUMNS), layout.column(*_COUNTS)
    numeric = _numeric_columns(source, position)
    unnamed = not layout.header or not _DESCRIPTIONS.fullmatch(column_key(layout.header[0]))
    if sample is None and position == 1 and numeric[-1:] == [2] and unnamed:
        sample = 0 if 0 not in numeric or not layout.header or count == 2 else None
    if sample in numeric and sample > position and count is None and len(numeric) == 1:
        sample = None  # One column of counts, under the name "sample".
    if sample is None and count is None and layout.header:
        return _samples_in_columns(source, position, parse_enzyme, 0)
    others = [column for column in numeric if column != sample]
    if count is None and others:
        require(len(others) == 1, f"{source.path}: name the columns sample, ec and count")
        count = others[0]
    return _long(source, name if sample is None else sample, position, count, parse_enzyme, 0)


def read_label_table(path: FilePath, samples: Collection[str] = ()) -> CountTable:
    """Pathways by sample, as 0 and 1, from 0/1, ±1 or counts.

    Known `samples` settle which way round a wide table is. Otherwise MetaCyc's ids do, and
    failing those the samples are the rows.
    """
    source = open_source(path)
    layout, rows = source.layout, source.first_rows()
    layout.expect(path, {"table"}, "a table of pathways by sample")
    sample, pathway = layout.column(*SAMPLE_COLUMNS), layout.column(*_PATHWAYS)
    known = set(samples)

    def evidence(names: Sequence[str]) -> float:
        """How much more these look like samples than like pathways."""
        return 2 * any(unescape(name) in known for name in names) - _share_of_pathways(names)

    numeric = _numeric_columns(source, -1)
    require(rows and layout.width > 1, f"{path}: no samples with their pathways")
    if sample is not None and pathway is not None:
        value = layout.column("present", "label", *_COUNTS)
        table = _long(source, sample, pathway, value, _pathway_id, -1)
    elif layout.width <= 3 and 1 not in numeric and (layout.width == 2 or not layout.header):
        flip = evidence([row[1] for row in rows]) > evidence([row[0] for row in rows])
        value = 2 if 2 in numeric else None
        table = _long(source, int(flip), 1 - flip, value, _pathway_id, -1)
    else:
        require(layout.header, f"{path}: no header; start it with the word sample or pathway")
        label = next((c for c in (pathway, sample) if c is not None), 0)
        across, down = evidence(layout.header[1:]), evidence([row[label] for row in rows])
        if across > down or (across == down and pathway is not None):
            table = _samples_in_columns(source, label, _pathway_id, -1)
        else:
            table = _samples_in_rows(source, _pathway_id, -1)
    if 2 * sum(map(is_enzyme, table.columns)) > len(table.columns):
        raise WrongKindError(path, "a table of enzymes", "pathways")
    log.info("%s: read %d samples and %d pathways", path, *table.values.shape)
    return table._replace(values=(table.values > 0).astype(np.float32))


def match_samples(ec: CountTable, labels: CountTable) -> tuple[CountTable, CountTable]:
    """Both tables with the samples in the order of `ec`. Each must be in both."""
    row = {sample: i for i, sample in enumerate(labels.samples)}
    alone = {
        "the EC table": [sample for sample in ec.samples if sample not in row],
        "the label table": sorted(row.keys() - set(ec.samples)),
    }
    faults = [
        f"{len(names)} only in {table} ({some(names)})" for table, names in alone.items() if names
    ]
    require(not faults, f"the tables' samples differ: {'; '.join(faults)}")
    order = [row[sample] for sample in ec.samples]
    return ec, CountTable(ec.samples, labels.columns, labels.values[order])


def read_calls(path: FilePath) -> pl.DataFrame:
    """`sample`, `pathway`, `probability` and `present`. With no such column, all are present."""
    source = open_source(path)
    layout = source.layout
    layout.expect(path, {"table"}, "a table of calls")
    sample, pathway = layout.column(*SAMPLE_COLUMNS), layout.column(*_PATHWAYS)
    require(None not in (sample, pathway), f"{path}: calls need the columns sample and pathway")
    present, probability = layout.column("present"), layout.column("probability")
    rows = source.columns(sample=sample, pathway=pathway, present=present, probability=probability)
    source.refuse(rows.filter(pl.col("sample").is_null()), "no sample")
    source.refuse(rows.filter(pl.col("pathway").is_null()), "no pathway")
    repeats = rows.filter(~pl.struct("sample", "pathway").is_first_distinct())
    source.refuse(repeats, "{pathway} is listed twice for {sample}")
    called = _counts(source, rows, "present", 0) if present is not None else np.ones(rows.height)
    source.refuse(rows.filter(~np.isin(called, (0, 1))), "present is {present}, not 0 or 1")
    chance = pl.lit(pl.Series(_counts(source, rows, "probability", 0)))
    return rows.select(
        "sample",
        "pathway",
        probability=pl.when(pl.col("probability").is_not_null()).then(chance),
        present=pl.Series(called == 1),
    )


def _samples_in_rows(source: Source, parse: Callable[[str], str | None], least: int) -> CountTable:
    header = source.layout.header
    label = source.layout.column(*SAMPLE_COLUMNS) or 0
    skipped = {label, *_text_columns(source)}
    names = [None if i in skipped else parse(unescape(name)) for i, name in enumerate(header)]
    names += [None] * (source.layout.width - len(header))
    left = [name for i, name in enumerate(header) if name and names[i] is None and i != label]
    _say_left_out(source, "columns", left)
    grid = read_grid(source, [label], [i for i, name in enumerate(names) if name], least)
    samples, values = [cells[0] for cells in grid.labels], grid.values
    if len(samples) > 1 and column_key(samples[-1]) in _TOTALS:
        _say_left_out(source, "rows", [samples.pop()])
        values = values[:-1]
    check_samples(samples, lambda i: f"{source.path}, line {grid.lines[i]}")
    return merge_columns(samples, _totals_first(names, ["|" in name for name in header]), values)


def _samples_in_columns(
    source: Source, label: int, parse: Callable[[str], str | None], least: int
) -> CountTable:
    layout = source.layout
    stratum, text = layout.column(*_STRATA), _text_columns(source) - {label}
    strata = [] if stratum is None else [stratum]
    columns = [i for i in range(len(layout.header)) if i not in {label, *text, *strata}]
    require(columns, f"{source.path}: no column of counts")
    left = [name for i, name in enumerate(layout.header) if name and i in text]
    _say_left_out(source, "columns", left)
    samples = [unescape(layout.header[i]) for i in columns]
    check_samples(samples, lambda _: f"{source.path}, line {layout.skip}")
    grid = read_grid(source, [label, *strata], columns, least)
    labels = [cells[0] for cells in grid.labels]
    require(
        strata or text or len(labels) < 4 or len(set(labels)) > 0.75 * len(labels),
        f"{source.path}: many rows repeat a name; if it is stratified, name that column taxon",
    )
    names = [parse(name) for name in labels]
    _say_left_out(source, "rows", [old for old, new in zip(labels, names, strict=True) if not new])
    parts = [
        "|" in cells[0].strip("|") or "".join(cells[1:]).lower() not in _WHOLE
        for cells in grid.labels
    ]
    return merge_columns(samples, _totals_first(names, parts), grid.values.T.tocsr()[columns])


def _totals_first(names: list[str | None], is_part: list[bool]) -> list[str | None]:
    """In a stratified table, drop the parts of whatever has a total, which would count twice."""
    totals = {name for name, part in zip(names, is_part, strict=False) if not part}
    parts = {i for i, part in enumerate(is_part) if part}
    return [None if i in parts and name in totals else name for i, name in enumerate(names)]


def _long(
    source: Source,
    sample: int | str,
    column: int,
    count: int | None,
    parse: Callable[[str], str | None],
    least: int,
) -> CountTable:
    """A row per count. `sample` is a column, or the name of the only sample."""
    position = sample if isinstance(sample, int) else None
    stratum = source.layout.column(*_STRATA)
    rows = source.columns(sample=position, label=column, count=count, stratum=stratum)
    if position is None:
        rows = rows.with_columns(sample=pl.lit(sample))
    elif rows.height > 1 and column_key(rows["sample"][-1] or "") in _TOTALS:
        _say_left_out(source, "rows", [rows["sample"][-1]])
        rows = rows[:-1]
    require(rows.height, f"{source.path}: the table has no rows")
    source.refuse(rows.filter(pl.col("sample").is_null()), "no sample name")
    value = pl.lit(1) if count is None else pl.Series(_counts(source, rows, "count", least))
    labels = rows["label"].drop_nulls().unique(maintain_order=True)
    names = {label: _entries(label, parse) for label in labels}
    _say_left_out(source, "entries", [label for label, found in names.items() if not found])
    lookup = pl.DataFrame(
        [(label, name) for label, found in names.items() for name in found],
        {"label": pl.String, "column": pl.String},
        orient="row",
    )
    samples = rows["sample"].unique(maintain_order=True).to_list()
    rows = rows.with_columns(value=value).join(lookup, on="label")
    # As in `_totals_first`.
    is_part = pl.col("label").str.contains(r".\|\D")
    is_part |= ~pl.col("stratum").fill_null("").str.to_lowercase().is_in(_WHOLE)
    if rows.select(is_part.any()).item():
        rows = rows.filter(~is_part | is_part.all().over("sample", "column"))
    return from_long(samples, rows)


def _entries(label: str, parse: Callable[[str], str | None]) -> set[str]:
    """What one cell of a long table names: it may list several ECs."""
    listed = split_ecs(label)
    entries = listed if len(listed) > 1 and all(map(is_enzyme, listed)) else [label]
    return {name for name in map(parse, entries) if name}


def _counts(source: Source, rows: pl.DataFrame, name: str, least: int) -> np.ndarray:
    values = parse_numbers(rows[name], source.layout.separator)
    for bad in np.flatnonzero(~is_count(values, least))[:1].tolist():
        cause = not_a_count(rows[name][bad], values[bad])
        raise InputError(f"{source.path}, line {rows['line'][bad]}: {cause}")
    return values


def _column_shares(source: Source) -> dict[int, tuple[int, int]]:
    """For the columns at either end, how many of the first cells are numbers, and how many not."""
    rows, width = source.first_rows(), source.layout.width
    shares = {}
    for position in sorted({*range(min(width, 12)), *range(max(width - 4, 0), width)}):
        cells = [row[position] for row in rows if row[position]]
        numbers = sum(bool(_MEANT_AS_NUMBER.fullmatch(cell[:64])) for cell in cells)
        shares[position] = (numbers, len(cells) - numbers)
    return shares


def _numeric_columns(source: Source, other_than: int) -> list[int]:
    shares = _column_shares(source).items()
    return [i for i, (numbers, texts) in shares if numbers >= max(texts, 1) and i != other_than]


def _text_columns(source: Source) -> set[int]:
    """Descriptions and totals, by name, and columns that start with text alone."""
    header, columns = source.layout.header, set()
    for position, (numbers, texts) in _column_shares(source).items():
        name = header[position] if position < len(header) else ""
        key = column_key(name)
        described = key in _TOTALS or (_DESCRIPTIONS.fullmatch(key) and (key or not name))
        if described or (texts > 1 and not numbers and not is_enzyme(name)):
            columns.add(position)
    return columns


def _pathway_id(label: str) -> str | None:
    """A pathway's id, without HUMAnN's `: name|taxon`."""
    match = re.match(r"([A-Z0-9][\w+-]*)(: |\|)", label.strip("|"))
    name = match[1] if match else label.strip("|")
    return None if name in ("", "UNMAPPED", "UNINTEGRATED") or name.lower() in _TOTALS else name


def _share_of_pathways(names: Sequence[str]) -> float:
    return sum("PWY" in name for name in names) / max(len(names), 1)


def _say_left_out(source: Source, what: str, names: Sequence[str]) -> None:
    if names:
        message = "%s: left out %d %s that name no sample, enzyme or pathway: %s"
        log.info(message, source.path, len(names), what, some(names))
