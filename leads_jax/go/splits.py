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


def hold_out(release: Release, share: float = 0.15, seed: int = 0, newest: bool = True) -> Release:
    """The release as it might have been earlier, without `share` of its annotations.

    Curated annotations go newest first, and so do phylogenetic ones, apart from them. Electronic
    ones are dated anew at each release, so they go at random, as undated ones do. A rule (an
    InterPro entry, a keyword) gives its term to all its genes at once, so they lose it together.

    Without `newest`, random days of curation go instead, which gives a new split for each seed.
    """
    require(0 < share < 1, f"the share to hold out must lie between 0 and 1, not {share}")
    evidence, support = pl.col("evidence").fill_null(""), pl.col("support")
    by_rule = (evidence == "IEA") & support.is_not_null()
    # One annotation often takes many rows: one for each paper, or for each supporting gene.
    rows = release.rows.with_columns(
        owner=pl.when(by_rule).then(-1).otherwise("gene"),
        origin=pl.when(by_rule).then(support).otherwise(evidence),
        day=pl.when(evidence != "IEA").then("date"),
        tree=evidence == "IBA",
    )
    unit = ["owner", "term", "origin", "negated"]
    units = rows.filter(~pl.col("negated")).group_by(unit).agg(pl.min("day", "tree")).sort(unit)
    random = np.random.default_rng(seed)
    units = units.with_columns(draw=random.random(len(units)))
    if newest:
        dated = units.drop_nulls("day").sort("day", "draw", descending=True)
        dated = dated.filter((pl.int_range(pl.len()) + 0.5 < share * pl.len()).over("tree"))
    else:
        # Thousands of phylogenetic annotations may share a day, so each term's go on their own.
        event = ["day", "tree", pl.when("tree").then("term")]
        dated = units.drop_nulls("day").filter(pl.first("draw").over(event) < share)
    drawn = units.filter(pl.col("day").is_null(), pl.col("draw") < share)
    kept = rows.join(pl.concat([dated, drawn]), unit, "anti", maintain_order="left")
    return replace(release, rows=kept.select(release.rows.columns))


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
