"""GO annotations from GAF, GPAD, NCBI's gene2go and plain gene-to-term tables."""

import itertools
import logging
import re
from collections.abc import Iterator

import polars as pl

from leads_jax.errors import InputError, require
from leads_jax.formats.evidence import CODE_OF_ECO
from leads_jax.formats.layout import Layout, find_layout
from leads_jax.formats.table import clean, data_blocks, split_rows
from leads_jax.formats.text import FilePath, read_blocks

log = logging.getLogger(__name__)

MAX_ROWS = 20_000_000

_TERM = r"[A-Za-z][A-Za-z_]*:\d+"
_WIDEST = 32  # Real files have stray tabs after their last column.
_GPAD = {"term": 3, "reference": 4, "evidence": 5, "support": 6, "date": 8}
_POSITIONS = {
    "gaf": {
        "gene": 1,
        "symbol": 2,
        "qualifier": 3,
        "term": 4,
        "reference": 5,
        "evidence": 6,
        "support": 7,
        "description": 9,
        "taxon": 12,
        "date": 13,
    },
    "gpad": {"gene": 1, "qualifier": 2, **_GPAD},
    "gpad2": {"gene": 0, "qualifier": 1, **_GPAD},
    "gene2go": {"taxon": 0, "gene": 1, "term": 2, "evidence": 3, "qualifier": 4, "reference": 6},
}
_HEADINGS = {
    "gene": ("gene", "gene id", "db object id", "protein", "protein id", "entry id", "locus", "id"),
    "term": ("go id", "go term id", "term id", "go term accession", "term", "go", "go term", "gos"),
    "symbol": ("symbol", "gene symbol", "db object symbol", "gene name"),
    "qualifier": ("qualifier",),
    "evidence": ("evidence", "evidence code", "go evidence code", "go term evidence code"),
    "reference": ("reference", "pubmed"),
    "description": ("description",),
    "taxon": ("taxon", "taxon id", "tax id"),
    "date": ("date",),
}


def read_annotation_rows(path: FilePath, taxon: int | None = None) -> pl.DataFrame:
    """One row per annotation, as the file has it. `taxon` keeps one species, by its NCBI id.

    The columns are `gene`, `symbol`, `description`, `term`, `negated`, `evidence`, `date`,
    `reference` and `support` (GAF's "with/from"); all but `gene`, `term` and `negated` may be null.
    """
    blocks = read_blocks(path)
    first = next(blocks)
    layout = find_layout(first, path)
    layout.expect(path, {"gaf", "gpad", "gene2go", "table"}, "GO annotations")
    kind = "gpad2" if layout.kind == "gpad" and _is_gpad2(first) else layout.kind
    by_name = kind == "table" or layout.header
    positions = _table_positions(first, layout, path) if by_name else _POSITIONS[kind]
    require(taxon is None or "taxon" in positions, f"{path}: has no taxon column to choose by")
    if taxon is None and kind != "gene2go":
        positions = {name: at for name, at in positions.items() if name != "taxon"}
    parts: list[pl.DataFrame] = []
    for part in _parts(itertools.chain([first], blocks), layout, positions, path):
        parts.append(_one_species(part, taxon, kind == "gene2go", parts[:1], path))
        require(
            sum(map(len, parts)) <= MAX_ROWS,
            f"{path}: over {MAX_ROWS:,} annotations; choose one species with --taxon",
        )
    rows = pl.concat(parts)
    require(len(rows), f"{path}: no annotations" + (f" of taxon {taxon}" if taxon else ""))
    return _interpret(_sound_rows(rows, kind, path), kind, path)


def _is_gpad2(text: str) -> bool:
    """Version 2.0 has a relation's id in its third column, where 1.x has a name."""
    mark = r"(?m)^!\s*gpad?-version\W*2|^[^!\n].*\WRO:\d+\W+GO:\d"
    return bool(re.search(mark, text[:65536]))


def _table_positions(text: str, layout: Layout, path: FilePath) -> dict[str, int]:
    named = {name: layout.column(*headings) for name, headings in _HEADINGS.items()}
    found = {name: position for name, position in named.items() if position is not None}
    if "gene" in found and "term" in found:
        return found
    cells = split_rows(*next(data_blocks(text, layout, path)), layout, path)
    further = cells.drop("line", "f0", "f1", strict=False)
    require(
        layout.width >= 2 and not any(column.str.contains(r'[^\s"]').any() for column in further),
        f"{path}: not GO annotations: a plain table needs two columns, or a header that names "
        "the columns gene and term",
    )
    term = int(cells["f1"].str.contains("GO:").sum() >= cells["f0"].str.contains("GO:").sum())
    return {"gene": 1 - term, "term": term}


def _parts(
    blocks: Iterator[str], layout: Layout, positions: dict[str, int], path: FilePath
) -> Iterator[pl.DataFrame]:
    if layout.kind != "table":
        layout = layout._replace(width=layout.width if layout.header else _WIDEST)
    absent = {name: pl.lit(None, pl.String) for name in _POSITIONS["gaf"] if name not in positions}
    last = max(positions.values())
    for text, line in data_blocks(blocks, layout, path):
        part = split_rows(text, line, layout, path)
        unfinished = text[text.rfind("\n") + 1 :].strip()
        if len(part) and unfinished and unfinished[0] not in "!#`":
            cut = layout.kind in ("gaf", "gpad") and part[-1, f"f{last + 1}"] is None
            if cut or (layout.width > 1 and re.search(r"GO:\d{0,6}$", unfinished)):
                raise InputError(f"{path}, line {part[-1, 'line']}: the file ends inside a row")
        yield clean(part, positions).with_columns(**absent)


def _one_species(
    rows: pl.DataFrame, taxon: int | None, needed: bool, earlier: list[pl.DataFrame], path: FilePath
) -> pl.DataFrame:
    """gene2go holds every species, and a model of their mixture would serve none."""
    if taxon is not None:
        return rows.filter(pl.col("taxon").str.extract(r"(\d+)") == str(taxon))
    if needed:
        taxa = pl.concat([part["taxon"] for part in (*earlier, rows)]).unique(maintain_order=True)
        require(
            len(taxa) <= 1,
            f"{path}: holds several species ({', '.join(taxa.drop_nulls().head(3))}, ...); "
            "choose one with --taxon",
        )
    return rows


def _sound_rows(rows: pl.DataFrame, kind: str, path: FilePath) -> pl.DataFrame:
    """Leave out rows that lack a gene or a term, and say so."""
    if kind == "table":  # topGO and eggNOG list a gene's terms in one cell.
        listed = pl.col("term").str.extract_all(_TERM)
        rows = rows.with_columns(listed).explode("term", empty_as_null=True)
    terms = rows["term"].unique()
    terms = terms.filter(terms.str.contains(f"^{_TERM}$")).implode()
    sound = pl.col("gene").is_not_null() & pl.col("term").is_in(terms)
    faulty = rows["line"].filter(rows.select(~sound.fill_null(False)).to_series())
    if not len(faulty):
        return rows
    where = f"{path}, line {faulty[0]}"
    require(len(faulty) < len(rows), f"{where}: no row has a gene and a term such as GO:0005634")
    log.warning("%s: no gene or no term id; %s such rows left out", where, f"{len(faulty):,}")
    return rows.filter(sound)


def _interpret(rows: pl.DataFrame, kind: str, path: FilePath) -> pl.DataFrame:
    gene, reference = pl.col("gene"), pl.col("reference")
    if kind == "gpad2":  # Without its database, an id is the one in a GAF.
        gene = gene.str.replace("^[^:]*:", "")
    if kind == "gene2go":
        reference = reference.replace("-", None).str.replace_all(r"\d+", "PMID:$0")
    written = rows["date"].drop_nulls().unique()
    dates = written.str.replace(r"^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)\b.*", "$1$2$3")
    dates = dates.str.to_date("%Y%m%d", strict=False)
    if dates.has_nulls():
        unread = rows.filter(pl.col("date").is_in(written.filter(dates.is_null()).implode()))
        log.warning(
            "%s, line %d: the date %r is not YYYYMMDD; %s such rows count as undated",
            *(path, unread[0, "line"], unread[0, "date"], f"{len(unread):,}"),
        )
    columns = rows.lazy().select(
        gene,
        "symbol",
        "description",
        "term",
        pl.col("qualifier").str.contains(r"(?i)(^|[|, ])NOT\b").fill_null(False).alias("negated"),
        pl.col("evidence").str.to_uppercase().replace(CODE_OF_ECO),
        pl.col("date").replace_strict(written, dates, default=None, return_dtype=pl.Date),
        reference,
        "support",
    )
    rows = columns.collect()
    unmapped = rows["evidence"].filter(rows["evidence"].str.starts_with("ECO:"))
    if len(unmapped):
        log.warning(
            "%s: %s rows have an ECO id, such as %s, that is in no group of evidence codes",
            *(path, f"{len(unmapped):,}", unmapped[0]),
        )
    return rows
