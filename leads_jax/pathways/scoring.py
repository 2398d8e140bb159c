"""From a block of samples' counts to a probability for every pathway."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array

from leads_jax.multilabel.ensemble import Vote, member_probabilities, vote
from leads_jax.multilabel.objective import Params
from leads_jax.pathways import baselines, network, rules
from leads_jax.pathways.blend import PRECEDENTS, SPECIALISTS, Clues
from leads_jax.pathways.evidence import Evidence, Examiner, is_lacking, is_whole
from leads_jax.pathways.model import Learnt, Model
from leads_jax.pathways.relatives import Relatives

SOURCES = ("not covered", "definition", "model")
_NOT_COVERED, _DEFINITION, _MODEL = range(len(SOURCES))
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
        self._judge: Callable[[np.ndarray, Evidence], np.ndarray] | None = None
        if model.judge:
            self._judge = partial(self.rules.probabilities, model.judge)
        elif model.method in baselines.FROM_DEFINITIONS:
            self._judge = partial(baselines.FROM_DEFINITIONS[model.method], self.rules)
        if learnt:
            self._columns, seldom = map(catalogue.rows, (learnt.pathways, learnt.seldom))
            self._seldom = np.isin(self._columns, seldom)[:, None]
            # Where the labels seldom gave a pathway, its definition needs even odds.
            self._thresholds[seldom] = self._thresholds[self._columns] = 0.5
            self._params = jax.device_put(learnt.params)
            self._relatives = Relatives(learnt.relatives, len(learnt.ecs))
            self._examiner = Examiner(catalogue, learnt.pathways, learnt.ecs)
        if learnt and learnt.blend:
            self._clues = Clues(
                self._params, learnt.touched, self._relatives, learnt.blend.codes, self._examiner
            )
            self._thresholds[self._columns] = learnt.blend.thresholds
        elif learnt:
            self._extend = self._examiner.touched(learnt.touched)

    def __call__(self, defined: np.ndarray, known: np.ndarray, told: np.ndarray) -> Scores:
        """Counts under the catalogue's ECs and under the learnt ones, and completeness or NaN."""
        counts = np.ascontiguousarray(defined.T)
        seen = self.rules.examiner(counts)
        scores = self._from_definitions(counts, seen, told)
        if self.model.learnt:
            scores = self._from_labels(self.model.learnt, scores, known, seen)
        return scores

    def thresholds(self, scores: Scores) -> np.ndarray:
        """The threshold of each cell."""
        return np.where(scores.fragment[:, None], rules.THRESHOLD, self._thresholds)

    def _from_definitions(self, counts: np.ndarray, seen: Evidence, told: np.ndarray) -> Scores:
        shape = len(told), len(self._thresholds)
        probability, disagreement = np.full((2, *shape), np.nan, np.float32)
        source, (lacking, whole) = np.zeros(shape, np.uint8), np.zeros((2, *shape), bool)
        if self._judge:
            covers = self.rules.covers
            np.copyto(probability, self._judge(counts, seen).T, where=covers)
            source[:] = np.where(covers, _DEFINITION, _NOT_COVERED)
        similarity, fragment = np.full(len(told), np.nan, np.float32), np.zeros(len(told), bool)
        return Scores(probability, source, disagreement, lacking, whole, similarity, told, fragment)

    def _from_labels(
        self, learnt: Learnt, scores: Scores, known: np.ndarray, seen: Evidence
    ) -> Scores:
        """Write what the labels taught over the `scores` from definitions."""
        x, told = (known > 0).astype(np.float32), scores.completeness
        # An EC that no training genome has is one that their annotator never gives.
        like, givable = self._relatives.compare(x), self._examiner(x.T)
        estimate = like.completeness if self._relatives.has_core else np.full_like(told, np.nan)
        completeness = np.where(np.isnan(told), estimate, told)
        # From so little, a model of genomes would answer with the average genome.
        fragment = (x.sum(1) < learnt.least_ecs) | (estimate < _LEAST_COMPLETE)

        columns, overruled = self._columns, fragment
        if learnt.blend:
            features = self._clues(x, like, givable, told)
            joined = network.probabilities(learnt.blend.network, features)
            members = 1 / (1 + np.exp(-np.stack(features[: len(SPECIALISTS)])))
            # A few positives say nothing about a set of ECs that no related genome has.
            defined = scores.probability[:, columns].T
            sure = (defined >= 0.5) & (defined > joined) & (seen.found[columns] >= 3)
            overruled = fragment | (sure & self._seldom & (features[PRECEDENTS] == 0))
        else:
            inputs = self._extend(x if learnt.binarise else known)
            joined, members = jax.device_get(
                _voted(self._params, inputs, learnt.vote, learnt.vote_weights)
            )
        for array, values in (
            (scores.probability, joined),
            (scores.source, _MODEL),
            (scores.disagreement, members.std(0)),
            (scores.lacking, is_lacking(givable, seen.coverage[columns], completeness)),
            (scores.whole, is_whole(seen)[columns]),
        ):
            array.T[columns] = np.where(overruled, array.T[columns], values)
        return scores._replace(
            similarity=like.similarity, completeness=completeness, fragment=fragment
        )


@partial(jax.jit, static_argnames="rule")
def _voted(params: Params, x: Array, rule: Vote, weights: Array | None) -> tuple[Array, Array]:
    """The vote and the members' probabilities, with the samples last."""
    members = member_probabilities(params, x)
    return vote(members, rule, weights).T, members.swapaxes(1, 2)
