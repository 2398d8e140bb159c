"""Calls from definitions alone, by a network that has learnt from simulated genomes."""

import numpy as np
from scipy import sparse

from leads_jax.pathways import network
from leads_jax.pathways.catalogue import Catalogue
from leads_jax.pathways.evidence import Evidence, Examiner, as_features
from leads_jax.pathways.simulator import prevalence, simulate_genomes

THRESHOLD = 0.4
"""On simulated genomes its F1 is within 0.002 of the best, which is at 0.35."""
_GENOMES, _BLOCK = 768, 256
_WIDTH, _STEPS, _DECAY = 16, 1500, 0.1


class Rules:
    """Describes each pathway in a sample. With `golden`, counts are sums of pathways' ECs."""

    def __init__(self, catalogue: Catalogue, golden: bool = False) -> None:
        self.catalogue, self.golden = catalogue, golden
        self.examiner = Examiner(catalogue, catalogue.pathways, catalogue.ecs)
        self._members = (
            catalogue.members if golden else (catalogue.members * catalogue.full).tocsr()
        )
        self._members.eliminate_zeros()
        self._lengths = self._members.sum(1)[:, None]
        self.covers = self._lengths[:, 0] > 0
        """Whether each pathway has anything to look for."""
        steps = np.maximum(catalogue.steps.sum(1), 1)[:, None]
        self._prevalence = prevalence(catalogue)[:, None]
        self._constants = [
            self.examiner.sizes / steps,
            np.log(self._prevalence),
            catalogue.superpathways[:, None].astype(np.float32),
        ]

    def probabilities(
        self, judge: network.Network, counts: np.ndarray, seen: Evidence
    ) -> np.ndarray:
        """(pathways, samples), from the catalogue's (ECs, samples). No enzyme means no pathway."""
        features = self._features(counts, seen)
        return network.probabilities(judge, features, features[0] > 0)

    def fit(self, rng: np.random.Generator) -> network.Network:
        parts = []
        for _ in range(_GENOMES // _BLOCK):
            counts, truth = simulate_genomes(rng, self.catalogue, _BLOCK, self.golden)
            features = self._features(counts, self.examiner(counts))
            chance = np.where(truth, 1, np.maximum(features[0] ** 2, 0.1)) * (features[0] > 0)
            parts.append(network.draw_cells(rng, features, truth, chance))
        return network.fit_network(rng, parts, 0, _WIDTH, _STEPS, _DECAY)

    def _features(self, counts: np.ndarray, evidence: Evidence) -> list[np.ndarray]:
        found = (counts > 0).astype(np.float32)
        share = self._members @ found / np.maximum(self._lengths, 1)
        expected = self.expected(evidence)
        if self.golden:
            possible = (share > 0.999) * self._prevalence * (0.05 + expected)
            credit = self._amounts(possible, counts)
        else:
            credit = self._beliefs(found, expected)
        # How whole the long pathways are tells how well the sample is annotated.
        long = (evidence.coverage > 0.5) * np.minimum(evidence.distinctive, 3)
        quality = ((long * evidence.coverage).sum(0) + 0.8) / (long.sum(0) + 1)
        size = np.sqrt(found.mean(0))
        return [share, credit, expected, quality, size, *as_features(evidence), *self._constants]

    def _amounts(self, amounts: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The amounts of the pathways whose ECs sum to the counts, by the EM algorithm."""
        for _ in range(100):
            demand = self._members.T @ amounts + np.float32(1e-3)
            amounts = amounts * (self._members @ (counts / demand)) / np.maximum(self._lengths, 1)
        return np.minimum(amounts, 2)

    def _beliefs(self, found: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Each pathway's log odds, if any pathway gives each of its ECs with a chance of 0.8.

        An EC speaks for a pathway only as far as no other likely pathway explains it.
        """
        members, base = self._members, ~self.catalogue.superpathways[:, None]
        prior = self._prevalence * (0.04 + expected)
        prior *= found.sum(0) / 3.3 / ((prior * base).sum(0) + 1e-6)  # 3.3 ECs to a pathway.
        prior = np.clip(prior, 1e-4, 0.8)
        prior, hits = np.log(prior / (1 - prior)), members @ found
        odds = prior + 1.5 * hits - 1.6 * (self._lengths - hits)
        rows, ecs = members.nonzero()
        by_pathway = sparse.csr_array((members.data, np.arange(len(rows)), members.indptr))
        # An EC's likelihood ratio is 1 / (1 + pull × the chance that no other pathway gives it).
        pull, chance = np.float32(0.74 / 0.2) - found * np.float32(0.74 / 0.2 + 0.74 / 0.8), None
        for _ in range(2):
            new = base * np.float32(0.97) / (1 + np.exp(-np.clip(odds, -15, 15)))
            chance = new if chance is None else (chance + new) / 2
            absent = 1 - chance
            ratios = (pull * np.exp(members.T @ np.log(absent)))[ecs]
            ratios /= absent[rows]
            ratios += 1
            odds = prior - by_pathway @ np.log(ratios, out=ratios)
        return np.clip(odds, -8, 8)

    def expected(self, evidence: Evidence) -> np.ndarray:
        """The chance that each pathway's range includes the sample, whose lineage is inferred."""
        ranges = self.catalogue.ranges.astype(np.float32)
        support = (
            np.square(evidence.coverage) * evidence.coverage * np.minimum(evidence.distinctive, 2)
        )
        inside, total, part = ranges @ support, support.sum(0), ranges.mean(1, keepdims=True)
        # The log likelihood, if a pathway is a fifth as likely out of range as in it.
        fit = inside * np.log(np.float32(5)) - total * np.log1p(4 * part)
        belief = np.exp(np.maximum(fit - fit.max(0), -80) / 2)  # Subnormal numbers are slow.
        return ranges.T @ (belief / belief.sum(0))
