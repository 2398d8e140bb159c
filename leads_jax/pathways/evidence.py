"""What a sample's own enzymes say about each pathway."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from leads_jax.pathways.catalogue import Catalogue


class Evidence(NamedTuple):
    """Arrays of (pathways, samples)."""

    found: np.ndarray
    missing: np.ndarray
    coverage: np.ndarray
    keys_found: np.ndarray
    keys_missing: np.ndarray
    distinctive: np.ndarray
    """The reactions found, each weighted by one over the number of pathways that share it."""
    distinctive_missing: np.ndarray


class Examiner:
    """Gathers evidence on some of a catalogue's `pathways`, from counts of the given `ecs`.

    Only reactions with a full number among `ecs` are counted, since no other could be found.
    """

    def __init__(self, catalogue: Catalogue, pathways: list[str], ecs: list[str]) -> None:
        rows, usable = catalogue.rows(pathways), catalogue.full & np.isin(catalogue.ecs, ecs)
        steps = np.flatnonzero(catalogue.step_ecs @ usable)
        step_ecs = (catalogue.step_ecs[steps] * usable).tocsr()
        sharing = ~catalogue.superpathways @ catalogue.members
        rarity = step_ecs @ (1 / np.maximum(sharing, 1)) / step_ecs.sum(1)
        own = catalogue.steps[rows][:, steps]
        weights = (np.ones(len(steps)), catalogue.keys[steps], rarity)
        sums = sparse.vstack([own * weight for weight in weights], "csr", np.float32)
        sums.eliminate_zeros()
        used = np.unique(sums.indices)
        self._ecs = catalogue.under(ecs, step_ecs[used])
        self._sums, self._totals = sums[:, used], sums.sum(1).reshape(3, -1, 1)
        self.sizes = self._totals[0]
        """(pathways, 1): the reactions that can be looked for."""
        self.own = catalogue.under(ecs, catalogue.members[rows])
        """(pathways, ECs), with partial numbers."""

    def touched(self, pathways: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function that appends to (samples, ECs) whether each of these rows has any reaction."""
        reach = (self._sums[pathways] @ self._ecs > 0).astype(np.uint16)

        def extend(x: np.ndarray) -> np.ndarray:
            found = reach @ x.astype(bool, copy=False).T.astype(np.uint16, order="C")
            return np.hstack([x, (found > 0).T])

        return extend if len(pathways) else lambda x: x

    def __call__(self, counts: np.ndarray) -> Evidence:
        """`counts` is (ECs, samples)."""
        hits = (self._ecs @ counts > 0).astype(np.float32)
        found = (self._sums @ hits).reshape(3, len(self.sizes), -1)
        missing = np.maximum(self._totals - found, 0)
        coverage = found[0] / np.maximum(self.sizes, 1)
        return Evidence(found[0], missing[0], coverage, found[1], missing[1], found[2], missing[2])


def as_features(evidence: Evidence) -> list[np.ndarray]:
    return [
        evidence.coverage,
        *(np.sqrt(part) for part in evidence if part is not evidence.coverage),
    ]


def is_lacking(seen: Evidence, coverage: np.ndarray, completeness: np.ndarray) -> np.ndarray:
    """A pathway lacks all its key reactions, or half of those `seen` and two thirds of all.

    `coverage` is over all its reactions. An incomplete sample may lack more.
    """
    complete = ~(completeness < 0.9)
    slack = np.where(complete, 1, completeness / 2)
    gappy = (seen.missing > 0) & (seen.coverage <= slack / 2) & (coverage < slack / 3)
    return gappy | ((seen.keys_missing > 0) & (seen.keys_found == 0) & complete)


def is_whole(seen: Evidence) -> np.ndarray:
    """A pathway of some length has all its reactions, or its key ones and most others."""
    nearly = (seen.keys_found > 0) & (seen.keys_missing == 0) & (seen.coverage >= 2 / 3)
    return (seen.found >= 3) & ((seen.missing == 0) | nearly)
