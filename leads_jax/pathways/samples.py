"""The samples to predict: renumbered, pooled if asked, and described."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from leads_jax.errors import require
from leads_jax.formats.enzymes import Enzymes
from leads_jax.formats.matrix import CountTable, from_long, stack_tables
from leads_jax.formats.names import some
from leads_jax.pathways.model import Model
from leads_jax.pathways.numbering import Numbering, align

log = logging.getLogger(__name__)

_MOST_LISTED = 100


class Samples(NamedTuple):
    """Those with no EC that the model knows are in `table` too."""

    table: pl.DataFrame
    """sample, file, annotator, ecs, ecs_known."""
    defined: sparse.csr_array
    """Counts under the catalogue's ECs."""
    learnt: sparse.csr_array
    told: np.ndarray
    """Completeness, or NaN."""
    foreign: np.ndarray
    """The share of each sample's full ECs that the training genomes hardly have."""
    genes: pl.DataFrame
    """`sample` and the catalogue's `ec` as numbers, and `gene`."""


def prepare(
    model: Model,
    enzymes: Enzymes | CountTable,
    completeness: Mapping[str, float] | None,
    annotator: str | None,
    pool: str | None,
) -> Samples:
    if isinstance(enzymes, CountTable):
        unknown = pl.lit(None, pl.String)
        table = pl.DataFrame({"sample": enzymes.samples}).with_columns(
            file=unknown, annotator=unknown
        )
        genes = pl.DataFrame(schema=dict.fromkeys(("sample", "ec", "gene"), pl.String))
        enzymes = Enzymes(enzymes, table, genes)
    values = sparse.csr_array(enzymes.counts.values, dtype=np.float32)
    require((np.isfinite(values.data) & (values.data >= 0)).all(), "counts must be 0 or more")
    counts, genes = _renumber(
        model.numbering, enzymes.counts._replace(values=values), enzymes.genes
    )
    table = enzymes.samples.select("sample", "file", "annotator")
    table = table.with_columns(pl.col("annotator").fill_null(pl.lit(annotator, pl.String)))
    if len(used := table["annotator"].drop_nulls().unique().sort()) > 1:
        log.warning(
            "The samples mix annotators (%s), so some differences between them are not biology",
            ", ".join(used),
        )
    told = _completeness(counts.samples, completeness)
    if pool is not None:
        require(
            pool and pool not in counts.samples, f"the pool needs a name of its own, not {pool!r}"
        )
        total = sparse.csr_array(counts.values.sum(0)[None])
        counts = stack_tables([counts, CountTable([pool], counts.columns, total)])
        table, told = (
            pl.concat([table, pl.DataFrame({"sample": [pool]})], how="diagonal"),
            [*told, np.nan],
        )
        pooled = genes.with_columns(gene=pl.format("{}:{}", "sample", "gene"), sample=pl.lit(pool))
        genes = pl.concat([genes, pooled])

    defined, learnt = model.catalogue.ecs, model.learnt.ecs if model.learnt else []
    known = align(counts, sorted({*defined, *learnt}))
    table = table.with_columns(ecs=np.diff(counts.values.indptr), ecs_known=np.diff(known.indptr))
    _tell(table)
    genes = genes.filter(pl.col("ec").is_in(defined)).with_columns(
        pl.col(name).cast(pl.Enum(names)).to_physical().cast(pl.Int64)
        for name, names in (("sample", counts.samples), ("ec", defined))
    )
    full = np.array([ec[0].isdigit() and ec[-1].isdigit() for ec in counts.columns], np.float32)
    strange = full * ~np.isin(counts.columns, learnt or counts.columns)
    foreign = counts.values.sign() @ strange / np.maximum(counts.values.sign() @ full, 1)
    matrices = align(counts, defined), align(counts, learnt)
    return Samples(table, *matrices, np.array(told, np.float32), foreign, genes)


def _renumber(
    numbering: Numbering, counts: CountTable, genes: pl.DataFrame
) -> tuple[CountTable, pl.DataFrame]:
    """A gene that has one enzyme under two names, such as a reaction and its EC, counts once."""
    renumbered = numbering.renumber(counts, "the input")
    if genes.is_empty():
        return renumbered, genes
    pairs = [(name, ec) for name in counts.columns for ec in numbering.ecs(name)]
    present = pl.DataFrame(pairs, ["ec", "present"], orient="row")
    genes = genes.join(present, "ec").select("sample", pl.col("present").alias("ec"), "gene")
    first = genes.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    if not first.all():
        repeats = from_long(
            counts.samples, genes.filter(~first).select("sample", column="ec", value=1)
        )
        renumbered = renumbered._replace(
            values=renumbered.values - align(repeats, renumbered.columns)
        )
    return renumbered, genes.filter(first)


def _completeness(samples: list[str], given: Mapping[str, float] | None) -> list[float]:
    if given is None:
        return [np.nan] * len(samples)
    require(all(0 <= value <= 1 for value in given.values()), "completeness must be from 0 to 1")
    lacking = [sample for sample in samples if sample not in given]
    require(
        len(lacking) < len(samples),
        f"the completeness table names {some(list(given))}, but the samples are {some(samples)}",
    )
    if lacking:
        log.warning("No completeness is given for %d samples: %s", len(lacking), some(lacking))
    return [given.get(sample, np.nan) for sample in samples]


def _tell(table: pl.DataFrame) -> None:
    rows = table.select("sample", "ecs_known", "ecs")
    empty = rows.filter(pl.col("ecs_known") == 0)
    require(
        empty.height < rows.height,
        f"no sample has an EC number that the model knows: {some(empty['sample'].to_list())}",
    )
    for sample, _, ecs in empty.iter_rows():
        cause = f"the model knows none of its {ecs} ECs" if ecs else "it has no EC numbers"
        log.warning("%s: no calls, since %s", sample, cause)
    rows = rows.filter(pl.col("ecs_known") > 0)
    if rows.height <= _MOST_LISTED:
        for row in rows.iter_rows():
            log.info("%s: the model knows %d of its %d ECs", *row)
    else:
        shares = (rows["ecs_known"] / rows["ecs"]).to_numpy()
        log.info(
            "The model knows from %.0f%% to %.0f%% of each sample's ECs (median %.0f%%); "
            "the table of samples has each figure",
            *100 * np.quantile(shares, [0, 1, 0.5]),
        )
