"""ECs from tables with a row per gene: Prokka, Bakta, eggNOG-mapper, DRAM, KofamScan, lists.

Each reader gives `gene`, and `text`, which lists its ECs; DRAM's gives `sample` too.
"""

import logging

import polars as pl

from leads_jax.errors import require
from leads_jax.formats.counts import GENE_COLUMNS
from leads_jax.formats.ec import find_ecs
from leads_jax.formats.names import SAMPLE_COLUMNS
from leads_jax.formats.table import Source

log = logging.getLogger(__name__)


def read_prokka(source: Source) -> pl.DataFrame:
    return _by_name(source, ("locus_tag",), "EC_number")


def read_eggnog(source: Source) -> pl.DataFrame:
    return _by_name(source, ("query", "query_name"), "EC")


def read_bakta(source: Source) -> pl.DataFrame:
    if source.layout.column("EC") is not None:
        return _by_name(source, ("ID", "locus tag"), "EC")
    rows = _by_name(source, ("locus tag",), "DbXrefs")
    return rows.with_columns(pl.col("text").str.extract_all(r"(?i)\bEC:[^,]+").list.join(","))


def read_dram(source: Source) -> pl.DataFrame:
    """Only `kegg_hit` is read: `cazy_hits` lists the activities of a whole family."""
    column = source.layout.column
    hit = column("kegg_hit")
    if hit is None:
        log.warning("%s: no column kegg_hit, which is where DRAM writes ECs", source.path)
    rows = source.columns(
        sample=column("fasta"), gene=column("", "gene_id", "query_id") or 0, text=hit
    )
    source.refuse(rows.filter(pl.col("sample").is_null()), "no genome in the column fasta")
    return _from_free_text(rows)


def read_kofamscan(source: Source) -> pl.DataFrame:
    """The detailed output, aligned or tab-separated. Only rows marked `*` pass the threshold."""
    gap = r'[\s,;"]'
    pattern = rf"^{gap}*(?P<mark>\*?){gap}*(?P<gene>[^\s,;\"#]\S*?){gap}+K\d{{5}}{gap}(?P<text>.*)"
    parts, line = [], 1
    for block in source.blocks:
        lines = pl.Series([block]).str.split("\n")[0]
        hits = lines.str.extract_groups(pattern).struct.unnest().with_row_index("line", line)
        broken = hits.filter(lines.str.starts_with("*") & hits["gene"].is_null())
        source.refuse(broken, "this hit has no gene and KO; is the file truncated?")
        parts.append(hits.drop_nulls("gene"))
        line += len(lines) - 1
    rows = pl.concat(parts)
    if weak := (rows["mark"] == "").sum():
        log.info("%s: left out %d hits below their threshold", source.path, weak)
    return _from_free_text(rows.with_columns(text=pl.when(mark="*").then("text")))


def read_list(source: Source, position: int) -> pl.DataFrame:
    """A plain table whose column `position` holds each gene's ECs."""
    layout = source.layout
    gene = layout.column(*GENE_COLUMNS)
    # Without a name for it, only a column before the ECs holds genes; one after describes them.
    if gene is None and position > 0:
        gene = 0
    sample = layout.column(*SAMPLE_COLUMNS)
    if layout.width == 3 and position == 2 and not layout.header:
        sample, gene = 0, 1
    rows = source.columns(sample=sample, gene=gene, text=position)
    if sample is None:
        return rows.drop("sample")
    source.refuse(rows.filter(pl.col("sample").is_null()), "no sample name")
    return rows


def _by_name(source: Source, gene: tuple[str, ...], ecs: str) -> pl.DataFrame:
    position = source.layout.column(ecs)
    require(position is not None, f"{source.path}: no column {ecs}, so it holds no EC numbers")
    return source.columns(gene=source.layout.column(*gene), text=position)


def _from_free_text(rows: pl.DataFrame) -> pl.DataFrame:
    marked = pl.col("text").str.extract(r"(?i)(\bE\.?C\W{0,3}\d.*)")
    texts = rows.select(marked).to_series().drop_nulls().unique()
    lists = {text: ",".join(find_ecs(text)) for text in texts}
    return rows.with_columns(marked.replace_strict(lists, default=None, return_dtype=pl.String))
