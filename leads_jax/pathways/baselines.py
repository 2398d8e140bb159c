"""Our own versions of three earlier methods, to compare leADS with."""

import numpy as np

from leads_jax.multilabel.settings import Settings
from leads_jax.pathways.evidence import Evidence
from leads_jax.pathways.rules import Rules

ELASTIC_NET = Settings(l1=1.3, ridge=0.7)
"""In the manner of mlLGPR: one logistic model on all the data, with an L1 share of 0.65."""


def minpath(rules: Rules, counts: np.ndarray, seen: Evidence) -> np.ndarray:
    """MinPath's parsimony: the fewest pathways that between them have every EC found.

    Of equally small sets, the best covered is taken. Superpathways are left out.
    """
    from scipy.optimize import LinearConstraint, milp

    catalogue, coverage = rules.catalogue, seen.coverage
    members = (catalogue.members * catalogue.full).tocsr()
    calls = np.zeros_like(coverage)
    for sample in range(counts.shape[1]):
        rows = np.flatnonzero((coverage[:, sample] > 0) & ~catalogue.superpathways)
        if len(rows):
            has = members[rows][:, counts[:, sample] > 0].T.tocsr()
            covered = LinearConstraint(has[has.sum(1) > 0], lb=1)
            cost = 1 - coverage[rows, sample].astype(float) / (1 + len(rows))
            best = milp(cost, constraints=covered, integrality=np.ones(len(rows)), bounds=(0, 1))
            calls[rows, sample] = best.x > 0.5
    return calls


def rule(rules: Rules, counts: np.ndarray, seen: Evidence) -> np.ndarray:
    """In the manner of PathoLogic: a pathway needs its key reactions, and either all its reactions
    or, within its taxonomic range, half of them with one that is nearly its own."""
    whole = (seen.found > 0) & (seen.missing == 0)
    likely = (seen.coverage >= 0.5) & (seen.distinctive >= 1)
    in_range = rules.expected(seen) >= 0.5
    called = (seen.keys_missing == 0) & np.where(in_range, whole | likely, whole & (seen.found > 2))
    return called.astype(np.float32)


FROM_DEFINITIONS = {"minpath": minpath, "rule": rule}
