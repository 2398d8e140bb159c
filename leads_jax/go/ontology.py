"""The ontology as sparse matrices, and the True Path Rule on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, eye_array, vstack
from scipy.sparse.csgraph import connected_components

from leads_jax.errors import InputError, require
from leads_jax.formats.obo import Obo, read_obo
from leads_jax.formats.text import FilePath
from leads_jax.go.sparse import binary, blocks, incidence

MAX_DEPTH = 64  # GO's longest chain has fewer than 25 links.
MAX_ANCESTOR_PAIRS = 20_000_000  # GO has under a million.
_CELLS_AT_ONCE = 1 << 25


@dataclass(frozen=True, eq=False)
class Ontology:
    """Live terms, numbered in the order of `tables.terms`. Matrices have a column per term."""

    tables: Obo

    def __len__(self) -> int:
        return len(self.tables.terms)

    @property
    def ids(self) -> pl.Series:
        return self.tables.terms["term"]

    @property
    def names(self) -> pl.Series:
        return self.tables.terms["name"]

    @cached_property
    def aspect_names(self) -> pl.Series:
        return self.tables.terms["namespace"].unique().sort()

    @cached_property
    def aspects(self) -> np.ndarray:
        """Each term's position in `aspect_names`."""
        return self.tables.terms["namespace"].rank("dense").to_numpy().astype(np.int32) - 1

    def index(self, ids: pl.Series) -> pl.Series:
        """The number of each id's live term; null where there is none."""
        retired = self.tables.retired
        return ids.replace(retired["id"], retired["term"]).replace_strict(
            self.ids, np.arange(len(self), dtype=np.int32), default=None, return_dtype=pl.Int32
        )

    @cached_property
    def parents(self) -> csr_array:
        """Row `t` marks the terms that `t` is a kind or a part of."""
        links = self.tables.links
        shape = (len(self), len(self))
        return incidence(self.index(links["child"]), self.index(links["parent"]), shape)

    @cached_property
    def levels(self) -> np.ndarray:
        """Each term's longest path to a root."""
        children, parents = self.parents.nonzero()
        levels = np.zeros(len(self), np.int32)
        for level in range(1, MAX_DEPTH + 2):
            deeper = levels[parents] == level - 1
            if not deeper.any():
                return levels
            children, parents = children[deeper], parents[deeper]
            levels[children] = level
        raise InputError(f"{self.tables.source}: {self._why_too_deep(levels)}")

    def _why_too_deep(self, levels: np.ndarray) -> str:
        _, groups = connected_components(self.parents, connection="strong")
        looped = (np.bincount(groups)[groups] > 1) | (self.parents.diagonal() > 0)
        if looped.any():
            cycle = self.ids.filter(groups == groups[looped.argmax()])
            return f"is_a and part_of form a cycle through {', '.join(cycle.head(10))}"
        return f"{self.ids[int(levels.argmax())]} lies more than {MAX_DEPTH} links below a root"

    @cached_property
    def lineage(self) -> csr_array:
        """Row `t` marks `t` and all its ancestors."""
        lineage = eye_array(len(self), dtype=np.float32, format="csr")
        child, parent = self.parents.nonzero()
        for level in range(1, self.levels.max() + 1):
            here = self.levels[child] == level
            lineage += binary(incidence(child[here], parent[here], lineage.shape) @ lineage)
            require(
                lineage.nnz <= MAX_ANCESTOR_PAIRS,
                f"{self.tables.source}: over {MAX_ANCESTOR_PAIRS:,} pairs of term and ancestor",
            )
        return lineage

    @cached_property
    def offered(self) -> np.ndarray:
        """Whether a curator may use each term: no root, and none marked as not for annotation."""
        return self.tables.terms["annotatable"].to_numpy() & (self.levels > 0)

    def upward(self, annotations: csr_array, depth: int | None = None) -> csr_array:
        """The True Path Rule: add each term's ancestors, all or to `depth` links."""
        if depth is None:
            return binary(annotations @ self.lineage)
        for _ in range(min(depth, MAX_DEPTH)):
            annotations = binary(annotations + annotations @ self.parents)
        return annotations

    def downward(self, negated: csr_array) -> csr_array:
        """The rule's converse: what a gene is NOT, it is no kind or part of either."""
        return binary(negated @ self.lineage.T)

    def consistent(self, scores: csr_array) -> csr_array:
        """Raise each term to its best descendant's score, so that none outscores an ancestor.

        Stored scores are positive; a missing one counts as zero.
        """
        used = np.flatnonzero((scores.sum(axis=0) > 0).astype(np.float32) @ self.lineage)
        children, parents = self.parents[used][:, used].nonzero()
        deepest_first = np.argsort(-self.levels[used][children], kind="stable")
        links = np.stack([children, parents], axis=1)[deepest_first].tolist()
        raised = [scores[:0]]
        for genes in blocks(scores.shape[0], max(1, _CELLS_AT_ONCE // max(len(used), 1))):
            by_term = scores[genes][:, used].T.toarray(order="C")
            rows = list(by_term)
            for child, parent in links:
                np.maximum(rows[parent], rows[child], out=rows[parent])
            cells = np.flatnonzero(by_term > 0)
            term, gene = np.divmod(cells, by_term.shape[1])
            shape = (by_term.shape[1], len(self))
            raised.append(csr_array((by_term.take(cells), (gene, used[term])), shape=shape))
        return vstack(raised, format="csr")


def read_ontology(path: FilePath) -> Ontology:
    """Read an OBO file, and refuse one with a cycle or beyond `MAX_DEPTH`."""
    ontology = Ontology(read_obo(path))
    _ = ontology.levels
    return ontology
