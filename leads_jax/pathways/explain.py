"""The reactions, ECs and genes behind each call."""

import numpy as np
import polars as pl
from scipy import sparse

from leads_jax.pathways.catalogue import Catalogue
from leads_jax.pathways.relatives import salts


class Explainer:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._ecs = catalogue, pl.Series(catalogue.ecs, dtype=pl.String)
        self.names = pl.DataFrame(
            {"pathway": catalogue.pathways, "name": catalogue.names, "class": catalogue.classes},
            dict.fromkeys(("pathway", "name", "class"), pl.String),
        )
        self._steps = catalogue.steps.sum(1)
        self._with_ecs = catalogue.steps @ (catalogue.step_ecs.sum(1) > 0)
        self._salted = (catalogue.members * salts(len(catalogue.ecs)).astype(float)).tocsr()

    def __call__(
        self, counts: np.ndarray, samples: np.ndarray, pathways: np.ndarray, genes: pl.DataFrame
    ) -> pl.DataFrame:
        """A row for each pair of `samples` and `pathways`, from counts of (ECs, samples).

        `genes` has `sample` and `ec` as numbers, and `gene`.
        """
        catalogue, by_step = self._catalogue, self._catalogue.step_ecs @ counts
        with np.errstate(invalid="ignore"):
            found = (catalogue.steps @ (by_step > 0).astype(np.float32))[pathways, samples]
            coverage = found / self._steps[pathways]
            abundance = (catalogue.steps @ by_step)[pathways, samples] / self._with_ecs[pathways]

        # Many calls have the same pathway and ECs, so each list is written once.
        keys = (self._salted @ (counts > 0).astype(float))[pathways, samples].astype(np.int64)
        keys = keys * len(catalogue.pathways) + pathways
        _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
        own = catalogue.members[pathways[first]].sorted_indices().tocoo()
        has = counts[own.col, samples[first][own.row]] > 0
        lists = {
            name: _joined(own.row[part], self._ecs.gather(own.col[part]), len(first)).gather(kind)
            for name, part in (("ecs_found", has), ("ecs_missing", ~has))
        }
        numbers = {"coverage": coverage.round(3), "abundance": abundance.round(3)}
        behind = self._genes(catalogue.members[pathways], samples, genes)
        return pl.DataFrame(numbers | lists | {"genes": behind}, nan_to_null=True)

    def _genes(self, own: sparse.csr_array, samples: np.ndarray, genes: pl.DataFrame) -> pl.Series:
        if genes.is_empty():
            return pl.repeat(None, len(samples), dtype=pl.String, eager=True)
        pairs = own.tocoo()
        calls = pl.DataFrame({"row": pairs.row, "sample": samples[pairs.row], "ec": pairs.col})
        behind = calls.cast(pl.Int64).join(genes, ["sample", "ec"]).select("row", "gene")
        behind = behind.unique().sort("row", "gene")
        return _joined(behind["row"].to_numpy(), behind["gene"], len(samples))


def _joined(rows: np.ndarray, names: pl.Series, size: int) -> pl.Series:
    """For each of `size` rows its names, with commas between; null where it has none."""
    groups = pl.DataFrame({"row": rows, "name": names}).group_by("row", maintain_order=True)
    joined = groups.agg("name")
    blank = pl.repeat(None, size, dtype=pl.String, eager=True)
    return blank.scatter(joined["row"], joined["name"].list.join(",")) if len(rows) else blank
