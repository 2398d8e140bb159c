"""Write a GO model's suggestions as a table or a CAFA submission, and as a page."""

from collections.abc import Iterator

import polars as pl

from leads_jax.formats.output import write_table
from leads_jax.formats.text import FilePath
from leads_jax.go import Model, cafa
from leads_jax.go.suggestions import Question, answer, overall, with_names
from leads_jax.hooks import Progress


def write_suggestions(
    model: Model,
    question: Question,
    out: FilePath | None,
    format: str = "tsv",
    reasons: bool = True,
    report: FilePath | None = None,
    progress: Progress | None = None,
) -> None:
    """The table is written a block of genes at a time, so it need not fit in memory."""
    query, found = answer(model, question, progress)
    best: list[pl.DataFrame] = []
    if report:
        from leads_jax.report.go import MAX_ROWS, write_report

        found = _keeping_best(found, best, MAX_ROWS)
    if format == "cafa":
        cafa.write_submission(out, query, cafa.submission(query, found))
    else:
        write_table(with_names(model, query, found, reasons), out)
    if report:
        write_report(report, pl.concat(with_names(model, query, iter(best), reasons)), model)


def _keeping_best(
    found: Iterator[pl.DataFrame], best: list[pl.DataFrame], count: int
) -> Iterator[pl.DataFrame]:
    for block in found:
        best[:] = [overall(iter([*best, block]), count)]
        yield block
