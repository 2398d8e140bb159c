"""Genomes made up from pathway definitions, with their true pathways."""

import numpy as np

from leads_jax.pathways.catalogue import Catalogue

_OUT_OF_RANGE = 0.04  # How likely a pathway is outside its taxonomic range, against inside it.
_FRAGMENTS = 0.15


def prevalence(catalogue: Catalogue) -> np.ndarray:
    """A guess at how widespread each pathway is: more so if its range is broad, and if its enzymes
    serve many pathways, as those of central metabolism do."""
    members = catalogue.members * catalogue.full
    sharing = ~catalogue.superpathways @ members
    centrality = members @ np.log1p(sharing) / np.maximum(members.sum(1), 1)
    return ((0.3 + centrality) * np.sqrt(0.1 + catalogue.ranges.mean(0))).astype(np.float32)


def simulate_genomes(
    rng: np.random.Generator, catalogue: Catalogue, n: int, golden: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """EC counts, (ECs, n), and true pathways, (pathways, n).

    Each genome takes a lineage and a size, and draws pathways by their range. It then loses some of
    their ECs and gains others. A `golden` genome is the plain sum of its pathways' ECs.
    """
    members, supers = catalogue.members, catalogue.superpathways[:, None]

    def dice(rows: int) -> np.ndarray:
        return rng.random((rows, n), np.float32)

    expected = catalogue.ranges[rng.integers(len(catalogue.ranges), size=n)].T
    weights = prevalence(catalogue)[:, None] * np.where(expected, 1, np.float32(_OUT_OF_RANGE))
    # The share of the pathways in range that a genome has.
    share = np.where(
        rng.random(n) < _FRAGMENTS, 10 ** rng.uniform(-3, -1.3, n), rng.uniform(0.05, 0.4, n)
    )
    share = np.maximum(share, 2 * rng.random(n) / len(weights))
    chance = weights * (share * np.maximum(expected.sum(0), 1) / weights.sum(0)).astype(np.float32)
    truth = dice(len(weights)) < (chance if golden else chance * ~supers)
    counts = members.T @ truth.astype(np.float32)
    if golden:
        return counts, truth

    have = counts > 0
    truth |= supers & (
        members @ have.astype(np.float32) >= 0.9 * np.maximum(members.sum(1), 1)[:, None]
    )
    # Enzymes outside any of the genome's pathways are mostly those that its lineage is known for.
    others = np.sqrt(members.T @ weights)
    others *= (rng.uniform(0.1, 0.7, n) * have.sum(0) / others.sum(0)).astype(np.float32)
    kept = rng.uniform(0.65, 0.98, n).astype(np.float32)
    return (dice(len(have)) < np.where(have, kept, others)).astype(np.float32), truth
