"""Pathway definitions as sparse matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from leads_jax.formats.matrix import CountTable
from leads_jax.pathways.lineages import in_range
from leads_jax.pathways.numbering import Numbering, align

if TYPE_CHECKING:
    from leads_jax.formats.definitions import Definitions


@dataclass(frozen=True)
class Catalogue:
    """Every pathway that a model can name. A step is a reaction that is not spontaneous."""

    pathways: list[str]
    names: list[str | None]
    classes: list[str | None]
    ecs: list[str]
    owners: np.ndarray
    """The pathway of each step."""
    keys: np.ndarray
    """Whether each step is a key reaction."""
    links: np.ndarray
    """Rows of a step and one of its alternative ECs."""
    ranges: np.ndarray
    """(lineages, pathways)."""
    superpathways: np.ndarray

    def rows(self, pathways: Sequence[str]) -> np.ndarray:
        place = {name: at for at, name in enumerate(self.pathways)}
        return np.array([place[name] for name in pathways], int)

    def under(self, ecs: list[str], values: sparse.csr_array) -> sparse.csr_array:
        """Move a matrix from the catalogue's EC columns to `ecs`."""
        return align(CountTable([], self.ecs, values), ecs)

    @cached_property
    def full(self) -> np.ndarray:
        """Whether each EC has all four parts. A partial number says little about a reaction."""
        return np.array([not ec.endswith("-") for ec in self.ecs], bool)

    @cached_property
    def step_ecs(self) -> sparse.csr_array:
        return _ones(self.links[:, 0], self.links[:, 1], (len(self.owners), len(self.ecs)))

    @cached_property
    def steps(self) -> sparse.csr_array:
        """(pathways, steps)."""
        every = np.arange(len(self.owners))
        return _ones(self.owners, every, (len(self.pathways), len(every)))

    @cached_property
    def members(self) -> sparse.csr_array:
        """(pathways, ECs): each pathway's own ECs."""
        return (self.steps @ self.step_ecs > 0).astype(np.float32)


def build_catalogue(
    definitions: "Definitions | None", labels: list[str], transfers: dict[str, str]
) -> tuple[Catalogue, Numbering]:
    """The defined pathways and the other `labels`, sorted, and the numbering that they use."""
    described, steps, reactions = {}, [], {}
    if definitions:
        rows = definitions.pathways.select("pathway", "name", "class", "taxa", "superpathway")
        described = {row[0]: row[1:] for row in rows.iter_rows()}
        wanted = definitions.steps.select("pathway", "reaction", "ecs", "key", "spontaneous")
        for pathway, reaction, written, key, spontaneous in wanted.iter_rows():
            own = sorted({transfers.get(ec, ec) for ec in written})
            if own and "RXN" in reaction:
                reactions[reaction] = own
            if not spontaneous:
                steps.append((pathway, own, key))
    pathways = sorted({*described, *labels})
    ecs = sorted({ec for _, own, _ in steps for ec in own})
    row, column = ({name: at for at, name in enumerate(names)} for names in (pathways, ecs))
    blank: tuple = (None, None, [], False)
    names, classes, taxa, supers = zip(*(described.get(p, blank) for p in pathways), strict=True)
    links = [(step, column[ec]) for step, (_, own, _) in enumerate(steps) for ec in own]
    catalogue = Catalogue(
        pathways,
        list(names),
        list(classes),
        ecs,
        owners=np.array([row[pathway] for pathway, _, _ in steps], np.int32),
        keys=np.array([key for _, _, key in steps], bool),
        links=np.array(links, np.int32).reshape(-1, 2),
        ranges=in_range(taxa),
        superpathways=np.array(supers, bool),
    )
    return catalogue, Numbering(transfers, reactions)


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
