"""Lists of genes to ask about, and scored predictions in CAFA's format."""

import polars as pl

from leads_jax.errors import require
from leads_jax.formats.table import open_source
from leads_jax.formats.text import FilePath


def read_gene_list(path: FilePath) -> list[str]:
    """Ids or symbols: the column named `gene` or `symbol`, or else the first."""
    source = open_source(path)
    source.layout.expect(path, {"table"}, "a list of genes")
    position = source.layout.column("gene", "gene id", "id", "symbol", "gene symbol") or 0
    genes = source.columns(gene=position)["gene"].drop_nulls().to_list()
    require(genes, f"{path}: no genes")
    return genes


def read_predictions(path: FilePath) -> pl.DataFrame:
    """The first three columns, as `gene`, `term` and a `score` from 0 to 1."""
    source = open_source(path)
    source.layout.expect(path, {"table"}, "a table of gene, term and score")
    require(source.layout.width >= 3, f"{path}: needs three columns: gene, term and score")
    rows = source.columns(gene=0, term=1, text=2)
    rows = rows.filter(~pl.col("gene").is_in(["AUTHOR", "MODEL", "KEYWORDS", "ACCURACY", "END"]))
    rows = rows.with_columns(score=pl.col("text").cast(pl.Float64, strict=False))
    source.refuse(rows.filter(pl.col("term").is_null()), "no term")
    outside = ~pl.col("score").is_between(0, 1).fill_null(False)
    source.refuse(rows.filter(outside), "the score {text!r} is not a number from 0 to 1")
    return rows.select("gene", "term", "score")
