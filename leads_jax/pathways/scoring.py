"""From a block of samples' counts to a probability for every pathway."""

from functools import partial
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array

from leads_jax.multilabel.ensemble import Vote, member_probabilities, vote
from leads_jax.multilabel.objective import Params
from leads_jax.pathways import baselines, network, rules
from leads_jax.pathways.blend import PRECEDENTS, SPECIALISTS, Clues
from leads_jax.pathways.evidence import Examiner, is_lacking, is_whole
from leads_jax.pathways.model import Model
from leads_jax.pathways.relatives import Relatives

SOURCES = ("not covered", "definition", "model")
_LEAST_COMPLETE = 0.2


class Scores(NamedTuple):
    """A row per sample. The first five have a column per pathway of the catalogue."""

    probability: np.ndarray
    """NaN where not covered."""
    source: np.ndarray
    """An index into `SOURCES`."""
    disagreement: np.ndarray
    """The standard deviation of the members' probabilities."""
    lacking: np.ndarray
    """Whether the sample's own reactions speak against a pathway that the labels taught."""
    whole: np.ndarray
    """Whether they speak for it."""
    similarity: np.ndarray
    completeness: np.ndarray
    """As told, or else as estimated; NaN if it cannot be."""
    fragment: np.ndarray


class Scorer:
    def __init__(self, model: Model) -> None:
        self.model, learnt, catalogue = model, model.learnt, model.catalogue
        self.rules = rules.Rules(catalogue, model.golden)
        self._thresholds = np.full(len(catalogue.pathways), rules.THRESHOLD, np.float32)
        if learnt:
            self._columns, self._seldom = map(catalogue.rows, (learnt.pathways, learnt.seldom))
            # Where the labels seldom gave a pathway, its definition needs even odds.
            self._thresholds[self._seldom] = self._thresholds[self._columns] = 0.5
            self._params = jax.device_put(learnt.params)
            self._relatives = Relatives(learnt.relatives, len(learnt.ecs))
            self._examiner = Examiner(catalogue, learnt.pathways, learnt.ecs)
        if learnt and learnt.blend:
            self._clues = Clues(
                self._params, learnt.touched, self._relatives, learnt.blend.codes, self._examiner
            )
            self._thresholds[self._columns] = learnt.blend.thresholds

    def __call__(self, defined: np.ndarray, known: np.ndarray, told: np.ndarray) -> Scores:
        """Counts under the catalogue's ECs and under the learnt ones, and completeness or NaN."""
        n, learnt = len(told), self.model.learnt
        blank = np.full((n, len(self._thresholds)), np.nan, np.float32)
        nothing = np.full(n, np.nan, np.float32)
        source = np.zeros(blank.shape, np.uint8)
        lacking, whole = np.zeros((2, *blank.shape), bool)
        scores = Scores(
            blank, source, blank.copy(), lacking, whole, nothing, told, np.zeros(n, bool)
        )
        counts = np.ascontiguousarray(defined.T)
        if (by_definition := self._from_definitions(counts)) is not None:
            scores.probability[:] = np.where(self.rules.covers, by_definition.T, np.nan)
            source[:] = self.rules.covers
        if not learnt:
            return scores

        x = (known > 0).astype(np.float32)
        like, novel = self._relatives.compare(x), np.zeros_like(whole)
        if learnt.blend:
            features = self._clues(x, like, told)
            novel[:, self._columns] = features[PRECEDENTS].T == 0
            joined = network.probabilities(learnt.blend.network, features).T
            members = 1 / (1 + np.exp(-np.stack(features[: len(SPECIALISTS)]).swapaxes(1, 2)))
        else:
            inputs = self._examiner.touched(learnt.touched)(x if learnt.binarise else known)
            joined, members = jax.device_get(
                _voted(self._params, inputs, learnt.vote, learnt.vote_weights)
            )
        estimate = like.completeness if self._relatives.has_core else nothing
        # From so little, a model of genomes would answer with the average genome.
        fragment = (x.sum(1) < learnt.least_ecs) | (estimate < _LEAST_COMPLETE)
        cells = np.ix_(~fragment, self._columns)
        scores.probability[cells], source[cells] = joined[~fragment], 2
        scores.disagreement[cells] = members.std(0)[~fragment]
        completeness = np.where(np.isnan(told), estimate, told)
        # An EC that no training genome has is one that their annotator never gives.
        seen, givable = self.rules.examiner(counts), self._examiner(x.T)
        gaps = is_lacking(givable, seen.coverage[self._columns], completeness)
        lacking[cells] = gaps.T[~fragment]
        if by_definition is not None:
            # A few positives say nothing about a set of ECs that no related genome has.
            sure = np.zeros_like(whole)
            sure[:, self._seldom] = ((by_definition >= 0.5) & (seen.found >= 3))[self._seldom].T
            sure &= novel & (scores.probability < by_definition.T)
            scores.probability[sure], source[sure] = by_definition.T[sure], 1
            scores.disagreement[sure], lacking[sure] = np.nan, False
        whole[:] = is_whole(seen).T & (source == 2)
        return scores._replace(
            similarity=like.similarity, completeness=completeness, fragment=fragment
        )

    def thresholds(self, scores: Scores) -> np.ndarray:
        """The threshold of each cell."""
        return np.where(scores.fragment[:, None], rules.THRESHOLD, self._thresholds)

    def _from_definitions(self, counts: np.ndarray) -> np.ndarray | None:
        if self.model.judge:
            return self.rules.probabilities(self.model.judge, counts)
        baseline = {"minpath": baselines.minpath, "rule": baselines.rule}.get(self.model.method)
        return baseline(self.rules, counts) if baseline else None


@partial(jax.jit, static_argnames="rule")
def _voted(params: Params, x: Array, rule: Vote, weights: Array | None) -> tuple[Array, Array]:
    members = member_probabilities(params, x)
    return vote(members, rule, weights), members
