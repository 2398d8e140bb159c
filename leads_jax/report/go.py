"""GO suggestions as one HTML page that a curator can search."""

import polars as pl

from leads_jax.formats.text import FilePath
from leads_jax.go import Model
from leads_jax.report.page import Column, pack_table, write_page

#: A page holds at most this many suggestions, the best.
MAX_ROWS = 50_000

_CONFIDENCE = "The estimated chance that the annotation is made next"


def write_report(path: FilePath, suggestions: pl.DataFrame, model: Model) -> None:
    """Write the rows of `go.suggest`, best first."""
    rows = suggestions.sort("score", descending=True, maintain_order=True).head(MAX_ROWS)
    calibrated = rows["confidence"].count() > 0
    columns = [
        Column("symbol", "Symbol"),
        Column("gene", "Gene", "code"),
        Column("term", "Term", "code"),
        Column("name", "Name"),
        Column("aspect", "Aspect", filter=True),
        Column("confidence", "Confidence", "bar", 3, help=_CONFIDENCE)
        if calibrated
        else Column("score", "Score", "number", 4),
        Column("similar_genes", "Similar genes with the term"),
        Column("known_terms", "Known terms", detail=True),
    ]
    totals = {
        "suggestions": len(rows),
        "genes": rows["gene"].n_unique(),
        "terms": rows["term"].n_unique(),
    }
    write_page(
        path,
        "go.html",
        totals=totals,
        cut=len(rows) == MAX_ROWS,
        rows=pack_table(rows.with_columns(pl.col("aspect").str.replace_all("_", " ")), columns),
        methods=model.summary,
    )
