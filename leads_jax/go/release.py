"""One release of an organism's annotations, on the terms of one ontology."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from leads_jax.errors import require
from leads_jax.formats.annotations import read_annotation_rows
from leads_jax.formats.evidence import expand_evidence
from leads_jax.formats.text import FilePath
from leads_jax.go.ontology import Ontology
from leads_jax.go.sparse import incidence

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Release:
    """Annotations. Matrices have a row for each of `genes` and a column for each live term."""

    ontology: Ontology
    genes: pl.DataFrame  # gene, symbol, description
    rows: pl.DataFrame  # gene and term as numbers, negated, evidence, date, reference, support
    source: str

    @property
    def ids(self) -> pl.Series:
        return self.genes["gene"]

    @property
    def date(self) -> str:
        """The date of the newest annotation."""
        return str(self.rows["date"].max() or "undated")

    def matrix(self, *conditions: pl.Expr) -> csr_array:
        """The positive annotations that meet `conditions`."""
        return self._pairs(~pl.col("negated"), *conditions)

    def _pairs(self, *conditions: pl.Expr) -> csr_array:
        rows = self.rows.lazy().filter(*conditions).select("gene", "term").collect()
        return incidence(rows["gene"], rows["term"], (len(self.genes), len(self.ontology)))

    @cached_property
    def direct(self) -> csr_array:
        return self.matrix()

    @cached_property
    def implied(self) -> csr_array:
        """The direct annotations and all their ancestors."""
        return self.ontology.upward(self.direct)

    @cached_property
    def ruled_out(self) -> csr_array:
        """The terms under a NOT annotation."""
        return self.ontology.downward(self._pairs(pl.col("negated")))

    @cached_property
    def vocabulary(self) -> np.ndarray:
        """The numbers of the terms that some gene has, directly or by implication."""
        return np.flatnonzero(self.implied.sum(axis=0))

    def with_evidence(self, evidence: Sequence[str]) -> "Release":
        """Keep the annotations with these codes or groups of codes; all, if none is given."""
        if not evidence:
            return self
        chosen = pl.col("evidence").is_in(expand_evidence(evidence))
        return replace(self, rows=self.rows.filter(chosen | pl.col("negated")))

    def positions(self, ids: pl.Series) -> np.ndarray:
        """Each id's row here, or -1."""
        numbers = np.arange(len(self.genes), dtype=np.int32)
        return ids.replace_strict(self.ids, numbers, default=-1, return_dtype=pl.Int32).to_numpy()

    def of_genes(self, ids: pl.Series) -> "Release":
        """The same annotations with one row for each of `ids`, empty where the gene is unknown."""
        genes = ids.to_frame("gene").join(self.genes, "gene", "left", maintain_order="left")
        moved = replace(self, genes=genes).positions(self.ids)
        rows = self.rows.with_columns(gene=moved[self.rows["gene"].to_numpy()])
        return replace(self, genes=genes, rows=rows.filter(pl.col("gene") >= 0))

    def added_to(self, other: "Release") -> "Release":
        """These genes, with the annotations and names that `other` has for them too."""
        other = other.of_genes(self.ids)
        names = (pl.col(name).fill_null(other.genes[name]) for name in ("symbol", "description"))
        rows = pl.concat([other.rows, self.rows])
        return replace(self, genes=self.genes.with_columns(names), rows=rows)


def read_release(path: FilePath, ontology: Ontology, taxon: int | None = None) -> Release:
    """Read annotations, bring them to the ontology's live terms, and log what became of them."""
    read = read_annotation_rows(path, taxon)
    terms = read["term"].unique()
    read = read.with_columns(
        number=pl.col("term").replace_strict(terms, ontology.index(terms), return_dtype=pl.Int32),
        no_data=pl.col("evidence").eq_missing("ND"),
    )
    genes = read.group_by("gene").agg(pl.col("symbol", "description").drop_nulls().first())
    genes = genes.sort("gene")
    rows = (
        read.lazy()
        .filter(~pl.col("no_data"), pl.col("number").is_not_null())
        .select(
            pl.col("gene").replace_strict(genes["gene"], np.arange(len(genes), dtype=np.int32)),
            pl.col("number").alias("term"),
            *("negated", "evidence", "date", "reference", "support"),
        )
        .collect()
    )
    release = Release(ontology, genes, rows, str(path))
    _report(read, release)
    return release


def _report(read: pl.DataFrame, release: Release) -> None:
    tables = release.ontology.tables
    retired = read["term"].is_in(tables.retired["id"].implode())
    lost = read["number"].is_null() & ~read["no_data"]
    unknown = read["term"].filter(lost & ~retired)
    dates = (
        f"the annotations are of {read['date'].max() or 'no date'!s} and "
        f"{tables.source} is of {tables.version or 'no date'}"
    )
    require(
        len(release.rows) or not len(unknown),
        f"{release.source}: the ontology has none of its terms ({dates})",
    )
    require(len(release.rows), f"{release.source}: every row is ND or on an obsolete term")
    counts = {
        "are NOT": release.rows["negated"].sum(),
        "moved to a live term": (retired & ~lost & ~read["no_data"]).sum(),
        "left out as ND": read["no_data"].sum(),
        "left out as obsolete": (retired & lost).sum(),
    }
    notes = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    log.info(f"{release.source}: {len(read):,} rows on {len(release.genes):,} genes{notes}")
    if len(unknown):
        log.warning(
            f"{release.source}: {len(unknown):,} rows left out, as the ontology lacks their "
            f"{unknown.n_unique():,} terms, such as {unknown[0]} ({dates})"
        )
