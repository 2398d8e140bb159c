"""The page of pathway calls: a summary per sample, a heat map, and the evidence."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from leads_jax.formats.matrix import from_long
from leads_jax.formats.text import FilePath
from leads_jax.report.page import Column, pack_table, write_page

_MAX_CLUSTERED = 3000

_SAMPLES = (
    Column("sample", "Sample"),
    Column("annotator", "Annotator", "badge", filter=True),
    Column("ecs", "ECs", "number", 0, help="Distinct EC numbers in the input"),
    Column("ecs_known", "Known", "number", 0, help="How many of them the model knows"),
    Column("completeness", "Completeness", "bar"),
    Column("completeness_source", "Basis", "badge", help="Completeness as given, or estimated"),
    Column("similarity", "Similarity", "bar", help="To the closest training genomes"),
    Column("familiarity", "Training data", "badge", filter=True),
    Column("pathways", "Pathways", "number", 0, help="Pathways called present"),
    Column("note", "Note"),
    Column("file", "File", "code", detail=True),
)
_CALLS = (
    Column("sample", "Sample", filter=True),
    Column("pathway", "Pathway", "code"),
    Column("name", "Name"),
    Column("class", "Class", filter=True, detail=True),
    Column("call", "Call", "badge", filter=True),
    Column("probability", "Probability", "bar"),
    Column("coverage", "Coverage", "bar", help="Share of the pathway's reactions found"),
    Column("evidence", "Evidence", "badge", filter=True),
    Column("source", "Source", "badge", filter=True),
    Column("abundance", "Abundance", "number", 1),
    Column("disagreement", "Disagreement", "number", detail=True),
    Column("ecs_found", "ECs found", "list", detail=True),
    Column("ecs_missing", "ECs missing", "list", detail=True),
    Column("genes", "Genes", "list", detail=True),
)


def write_report(
    path: FilePath, calls: pl.DataFrame, samples: pl.DataFrame, methods: Mapping[str, Any]
) -> None:
    """Write one HTML page, which needs no network.

    `calls` has the columns of `calls.tsv`, `samples` a row per sample, and `methods` is any
    nesting of dicts and lists.
    """
    is_present = pl.col("present").cast(pl.Boolean)
    called = calls.filter(is_present)
    names = samples["sample"].to_list()
    unfamiliar = samples.filter(pl.col("unfamiliar").cast(pl.Boolean))["sample"].to_list()
    familiarity = (
        pl.col("unfamiliar")
        .cast(pl.Boolean)
        .replace_strict({True: "unfamiliar", False: "familiar"}, return_dtype=pl.String)
    )
    call = pl.when(is_present).then(pl.lit("present")).otherwise(pl.lit("absent"))
    with_calls = set(called["sample"])
    write_page(
        path,
        "pathways.html",
        samples=pack_table(samples.with_columns(familiarity=familiarity), _SAMPLES),
        calls=pack_table(calls.with_columns(call=call), _CALLS),
        order=_similar_together(names, called),
        totals={
            "samples": len(names),
            "distinct pathways": called["pathway"].n_unique(),
            "calls per sample, median": round(samples["pathways"].median() or 0),  # type: ignore
            "calls in all": called.height,
        },
        unfamiliar=unfamiliar,
        uncalled=[name for name in names if name not in with_calls],
        annotators=samples["annotator"].drop_nulls().unique().sort().to_list(),
        methods=methods,
    )


def _similar_together(samples: list[str], called: pl.DataFrame) -> list[str]:
    """The samples in the order of a tree built on their calls."""
    if not 2 < len(samples) <= _MAX_CLUSTERED:
        return samples
    from scipy.cluster.hierarchy import leaves_list, linkage

    rows = called.select("sample", column="pathway", value=1)
    present = from_long(samples, rows).values.toarray()
    shared = present @ present.T
    differences = shared.diagonal() + shared.diagonal()[:, None] - 2 * shared
    tree = linkage(differences[np.triu_indices(len(samples), 1)], "average")
    return [samples[leaf] for leaf in leaves_list(tree)]
