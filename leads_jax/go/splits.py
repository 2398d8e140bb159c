"""What to predict: a validation split inside one release, and test sets from a later one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from leads_jax.errors import require
from leads_jax.go.release import Release
from leads_jax.go.sparse import binary, incidence, scale_columns, scale_rows, without

SCENARIO_DEPTHS = {"1": 0, "2.1": 1, "2.2": 2}
REDATED = ("IEA", "IBA")
_LARGEST_FAMILY = 100


def hold_out(release: Release, share: float = 0.2, seed: int = 0) -> Release:
    """The release as it might have been earlier, without `share` of its annotations.

    Dated, curated annotations go newest first. Those that a pipeline writes are dated anew
    whenever it runs, so they go at random, as undated ones do. One rule (an InterPro entry, a
    node of a gene tree) gives a term to a whole family at once, so a family loses it together.
    """
    require(0 < share < 1, f"the share to hold out must lie between 0 and 1, not {share}")
    unit = ["gene", "term", "evidence"]
    evidence = pl.col("evidence")
    rows = release.rows.with_columns(evidence.fill_null(""))
    units = (
        rows.filter(~pl.col("negated"))
        .group_by(unit)
        .agg(pl.col("date").min(), rule=pl.col("support").min().str.extract("^([^|,]*)"))
        .sort(unit)
        .with_row_index("row")
    )
    family = ["term", "evidence", "rule"]
    together = pl.col("rule").is_not_null() & (pl.len().over(family) <= _LARGEST_FAMILY)
    leader = pl.when(together).then(pl.col("row").min().over(family)).otherwise("row")
    draws = np.random.default_rng(seed).random(len(units))
    units = units.with_columns(draw=draws[units.select(leader).to_series().to_numpy()])
    dated = pl.col("date").is_not_null() & ~evidence.is_in(REDATED)
    newest = units.filter(dated).sort("date", "draw", "row", descending=True)
    drawn = units.filter(~dated, pl.col("draw") < share)
    hidden = pl.concat([newest.head(round(share * len(newest))), drawn])
    hidden = hidden.select(*unit, negated=False)
    kept = rows.join(hidden, hidden.columns, "anti", maintain_order="left")
    return replace(release, rows=kept)


def seen_before(earlier: Release, annotations: csr_array) -> csr_array:
    """Keep the annotations whose gene and term `earlier` both has."""
    genes, terms = earlier.direct.sum(axis=1) > 0, earlier.implied.sum(axis=0) > 0
    return binary(scale_columns(scale_rows(annotations, genes), terms))


def novel_annotations(earlier: Release, later: Release) -> csr_array:
    """The direct annotations of `later` that `earlier` does not imply, on the latter's genes."""
    return seen_before(earlier, without(later.of_genes(earlier.ids).direct, earlier.implied))


class Scenario(NamedTuple):
    """The paper's two halves of the new annotations. Nothing is ever fitted to either."""

    validation: csr_array
    test: csr_array


def scenario(earlier: Release, later: Release, name: str, seed: int = 0) -> Scenario:
    """Scenario 1 is the new direct annotations; 2.1 and 2.2 add ancestors to depth 1 and 2."""
    require(name in SCENARIO_DEPTHS, f"no scenario {name}; choose {', '.join(SCENARIO_DEPTHS)}")
    both = binary(earlier.direct + seen_before(earlier, later.of_genes(earlier.ids).direct))
    new = without(earlier.ontology.upward(both, SCENARIO_DEPTHS[name]), earlier.direct)
    genes, terms = new.sorted_indices().nonzero()
    halves = np.array_split(np.random.default_rng(seed).permutation(len(genes)), 2)
    test, validation = (incidence(genes[half], terms[half], new.shape) for half in halves)
    return Scenario(validation, test)
