"""The known annotations and similar genes that speak for a suggestion."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from leads_jax.go.release import Release
from leads_jax.go.similarity import related_genes
from leads_jax.go.sparse import scale_rows, top_of_rows

_MOST = 3
_LEAST_SHARE = 0.05
_PAIR = ["gene", "term"]


class Reasons:
    """Evidence from the training release, the same for every method. It is not an attribution."""

    def __init__(self, known: Release, query: Release) -> None:
        self._known, self._query = known, query
        self._holders = known.direct.sum(axis=0)
        shares = scale_rows(known.direct.T.tocsr() @ known.direct, 1 / (self._holders + 1))
        shares.data[shares.data < _LEAST_SHARE] = 0
        shares.eliminate_zeros()
        self._shares = shares
        self._descendants = known.ontology.lineage.T.tocsr()
        self._related = top_of_rows(sum(related_genes(query, known).values()), 30)
        self._labels = known.genes.select(pl.coalesce("symbol", "gene")).to_series()

    def explain(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """`known_terms` and `similar_genes` for each row of `gene` and `term` numbers."""
        pairs = pairs.select(_PAIR)
        for column in (self._known_terms(pairs), self._similar_genes(pairs)):
            pairs = pairs.join(column, _PAIR, "left", maintain_order="left")
        return pairs.drop(_PAIR)

    def _known_terms(self, pairs: pl.DataFrame) -> pl.DataFrame:
        ontology, direct = self._known.ontology, self._query.direct
        holders = pl.lit(pl.Series(self._holders)).gather("via")
        share = pl.col("second")
        together = _paths(pairs, direct, self._shares).with_columns(
            strength=share,
            note=pl.format(
                "{} of its {} genes",
                (share * (holders + 1)).round().cast(pl.Int32),
                holders.cast(pl.Int32),
            ),
        )
        # Of the known terms above the suggestion, the deepest says most.
        above = _paths(pairs, direct, self._descendants)
        above = above.with_columns(second=ontology.levels[above["via"].to_numpy()])
        above = _strongest(above.with_columns(strength="second"), 1)
        above = above.with_columns(strength=pl.lit(2, pl.Float32), note=pl.lit("more general"))
        found = pl.concat([above, together], how="vertical_relaxed")
        found = _strongest(found.unique([*_PAIR, "via"], keep="first"), _MOST)
        text = pl.format("{} ({})", ontology.names.gather(found["via"]), "note")
        return (
            found.with_columns(known_terms=text)
            .group_by(_PAIR)
            .agg(pl.col("known_terms").str.join("; "))
        )

    def _similar_genes(self, pairs: pl.DataFrame) -> pl.DataFrame:
        found = _paths(pairs, self._related, self._known.direct).with_columns(strength="first")
        found = _strongest(found, _MOST)
        found = found.with_columns(similar_genes=self._labels.gather(found["via"]))
        return found.group_by(_PAIR).agg(
            pl.col("similar_genes").unique(maintain_order=True).str.join(", ")
        )


def _paths(pairs: pl.DataFrame, first: csr_array, second: csr_array) -> pl.DataFrame:
    """Each `via` for which `first[gene, via]` and `second[via, term]` are both stored."""
    genes = pairs["gene"].unique().to_numpy()
    steps = first[genes].tocoo()
    onward = second[steps.col]
    repeats = np.diff(onward.indptr)
    paths = pl.DataFrame(
        {
            "gene": np.repeat(genes[steps.row], repeats),
            "term": onward.indices.astype(np.int32),
            "via": np.repeat(steps.col, repeats),
            "first": np.repeat(steps.data, repeats),
            "second": onward.data,
        }
    )
    return paths.join(pairs, _PAIR, "semi")


def _strongest(paths: pl.DataFrame, count: int) -> pl.DataFrame:
    paths = paths.sort([*_PAIR, "strength", "via"], descending=[False, False, True, False])
    earlier = pl.all_horizontal(pl.col(_PAIR) == pl.col(_PAIR).shift(count))
    return paths.filter(~earlier.fill_null(False))
