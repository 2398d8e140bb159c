"""Genes and terms as bags of tokens, and the nearest bags by weighted cosine."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from leads_jax.go.release import Release
from leads_jax.go.sparse import blocks, incidence, scale_columns, top_of_rows, unit_rows

# A token with more holders says little about any two of them, and makes the search quadratic.
_COMMONEST = 500


def rarity(bags: csr_array) -> np.ndarray:
    """Each column's inverse document frequency."""
    return np.log((bags.shape[0] + 1) / (bags.sum(axis=0) + 0.5), dtype=np.float32)


def nearest(
    query: csr_array, known: csr_array, count: int, selves: np.ndarray | None = None
) -> csr_array:
    """Cosines to each `query` row's `count` nearest `known` rows, rare tokens counting most.

    `selves` gives the row of `known` that each query is, or -1; none is its own neighbour.
    """
    weights, telling = rarity(known), known.sum(axis=0) <= _COMMONEST
    left = scale_columns(unit_rows(scale_columns(query, weights)), telling)
    right = unit_rows(scale_columns(known, weights)).T.tocsr()
    found = []
    for rows in blocks(query.shape[0], 1024):
        cosines = left[rows] @ right
        if selves is not None:
            cosines.data[cosines.indices == np.repeat(selves[rows], np.diff(cosines.indptr))] = 0
        found.append(top_of_rows(cosines, count))
    return vstack(found, format="csr")


def similar_genes(query: Release, known: Release) -> csr_array:
    """The 50 nearest genes by annotations, direct ones counting twice as much as ancestors."""
    bags = (release.direct + release.implied for release in (query, known))
    return nearest(next(bags), next(bags), 50, known.positions(query.ids))


def related_genes(query: Release, known: Release) -> dict[str, csr_array]:
    """The cosines of each gene's nearest genes, in four senses."""
    cosines, selves = {"annotations": similar_genes(query, known)}, known.positions(query.ids)
    senses = {"publications": publications, "support": support, "words": gene_words}
    for sense, tokens in senses.items():
        left, right = as_bags(tokens(query), tokens(known))
        cosines[sense] = nearest(left, right, 20, selves)
    return cosines


def as_bags(*tables: tuple[pl.DataFrame, int]) -> list[csr_array]:
    """Tables of `row` and `token`, each with its number of rows, as matrices of one width."""
    tokens = pl.concat([table["token"] for table, _ in tables]).unique().sort()
    numbers = np.arange(len(tokens), dtype=np.int32)
    return [
        incidence(
            table["row"],
            table["token"].replace_strict(tokens, numbers, return_dtype=pl.Int32),
            (rows, len(tokens)),
        )
        for table, rows in tables
    ]


def words(texts: pl.Series) -> tuple[pl.DataFrame, int]:
    """Each text's words, cut to a stem so that "mitochondrial" meets "mitochondrion"."""
    found = texts.str.to_lowercase().str.extract_all(r"[a-z0-9]{2,}")
    table = _exploded(found.to_frame("token").with_row_index("row"))
    return table.with_columns(pl.col("token").str.replace(r"(?:al|on|ic|es|e|s)$", "")), len(texts)


def gene_words(release: Release) -> tuple[pl.DataFrame, int]:
    """The words of each gene's description, and its symbol's stem, which names a family."""
    stem = pl.col("symbol").str.extract(r"^([A-Za-z]{3,})[-\d]")
    text = pl.concat_str(stem, "description", separator=" ", ignore_nulls=True)
    return words(release.genes.select(text).to_series())


def publications(release: Release) -> tuple[pl.DataFrame, int]:
    """The papers that curators read for each gene."""
    rows = release.rows.filter(~pl.col("evidence").is_in(["IEA", "IBA"]).fill_null(False))
    return _tokens(rows, "reference", r"(?:PMID|DOI|Reactome):[^|]+"), len(release.genes)


def support(release: Release) -> tuple[pl.DataFrame, int]:
    """The domains, families and partners in each gene's "with/from" column, and its own id."""
    cited = _tokens(release.rows, "support", r"[^|,]+")
    cited = cited.with_columns(pl.col("token").str.replace("^[^:]*:", ""))
    own = release.ids.to_frame("token").with_row_index("row").cast({"row": pl.Int32})
    return pl.concat([cited, own]), len(release.genes)


def _tokens(rows: pl.DataFrame, column: str, pattern: str) -> pl.DataFrame:
    cells = rows.select(row="gene", token=column).drop_nulls().unique()
    return _exploded(cells.with_columns(pl.col("token").str.extract_all(pattern)))


def _exploded(table: pl.DataFrame) -> pl.DataFrame:
    return table.explode("token", empty_as_null=True).drop_nulls()
