"""The default predictor: specialist members, related genomes and own reactions, joined.

The members are trained on clean, incomplete and differently annotated genomes. A network learns,
on clusters of genomes that they have not seen, whom to believe for which sample and pathway.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from scipy import sparse

from leads_jax.multilabel.ensemble import member_logits
from leads_jax.multilabel.objective import Params
from leads_jax.pathways import network
from leads_jax.pathways.degrade import Degrader, Kind
from leads_jax.pathways.evidence import Evidence, Examiner, as_features
from leads_jax.pathways.relatives import Relatives, Resemblance, pattern_codes, poll

SPECIALISTS = (Kind.CLEAN, Kind.INCOMPLETE, Kind.FOREIGN)
_EXPERTS = len(SPECIALISTS) + 4
PRECEDENTS = _EXPERTS + 1
"""The clue that is 0 if no related genome has the sample's set of a pathway's ECs."""
# The weight of each kind of sample in the network's training, and the member that suits it.
_KINDS = {
    Kind.CLEAN: (2.5, 0),
    Kind.INCOMPLETE: (1.0, 1),
    Kind.FOREIGN: (0.5, 2),
    Kind.FOREIGN | Kind.INCOMPLETE: (0.4, 2),
    Kind.POOLED: (0.2, 0),
}
_TOLD = 0.3  # The share of training samples whose completeness the network is told.
_BLOCK = 256
_WIDTH, _STEPS, _DECAY = 32, 3000, 0.5
_RARE = 0.05


class Blend(NamedTuple):
    codes: np.ndarray
    """(relatives, pathways): see `pattern_codes`."""
    network: network.Network
    thresholds: np.ndarray


class Clues:
    """Everything that the network is told about a sample and pathway."""

    def __init__(
        self,
        params: Params,
        touched: np.ndarray,
        relatives: Relatives,
        codes: np.ndarray,
        examiner: Examiner,
    ) -> None:
        self.relatives, self.examiner = relatives, examiner
        self._extend = examiner.touched(touched)
        self._params, self._codes = jax.device_put((params, codes))
        self._frequencies = ((codes & 1).sum(0, np.uint16) / len(codes)).astype(np.float32)
        self._shares = (examiner.own / np.maximum(examiner.own.sum(1), 1)[:, None]).tocsr()

    def __call__(
        self, x: np.ndarray, like: Resemblance, seen: Evidence, told: np.ndarray
    ) -> list[np.ndarray]:
        """Arrays that broadcast to (pathways, samples), the members' logits first.

        `told` is each sample's completeness, or NaN.
        """
        logits = _member_logits(self._params, self._extend(x))
        columns, size = np.ascontiguousarray(x.T), np.maximum(x.sum(1), 1)
        typical = self.relatives.typical_ecs(like)
        shared = columns * typical
        asked = pattern_codes(self.examiner.own, x)
        near, wide, agree, all_agree, deny, all_deny = poll(self._codes, like, asked)
        return [
            *np.asarray(logits),
            _odds(near, 1 - near, 0.01),
            _odds(wide, 1 - wide, 0.01),
            _odds(agree, deny, 0.02),
            _odds(all_agree, all_deny, 0.01),
            np.sqrt(agree + deny),
            np.sqrt(all_agree + all_deny),
            _odds(self._frequencies, 1 - self._frequencies, 1e-4)[:, None],
            *as_features(seen),
            self._shares @ (columns - shared),  # Own ECs that the relatives lack,
            self._shares @ (typical - shared),  # and those that only the relatives have.
            np.sqrt(np.maximum(1 - like.similarity, 0)),
            shared.sum(0) / size,
            shared.sum(0) / np.maximum(typical.sum(0), 1),
            like.completeness,
            np.log(size),
            np.isnan(told).astype(np.float32),
            np.nan_to_num(1 - told),
        ]


def encode(examiner: Examiner, x: sparse.csr_array, y: sparse.csr_array) -> np.ndarray:
    return pattern_codes(examiner.own, x.astype(bool).toarray()) + y.astype(np.uint16).toarray()


def fit_joiner(
    rng: np.random.Generator, clues: Clues, degrade: Degrader, rows: np.ndarray, y: sparse.csr_array
) -> tuple[network.Network, np.ndarray]:
    """The network and a threshold per pathway, from `rows` that `clues` has not seen."""
    parts, clean = [], []
    for kind, (weight, member) in _KINDS.items():
        count = -(-round(len(rows) * min(1, 2 * weight)) // _BLOCK)
        for block in np.resize(rng.permutation(rows), (count, _BLOCK)):
            x, kept, partners = degrade(rng, kind, block)
            x = x.astype(np.float32)
            truth = np.maximum(y[block].toarray(), y[partners].toarray()).T
            told = np.minimum(kept + rng.normal(0, 0.04, _BLOCK), 1, dtype=np.float32)
            told[rng.random(_BLOCK) > _TOLD] = np.nan
            features = clues(x, clues.relatives.compare(x), clues.examiner(x.T), told)
            # Most cells are plain to every expert, and the network needs few of those.
            surprise = sum(np.abs(1 / (1 + np.exp(-features[at])) - truth) for at in (member, 3))
            part = network.draw_cells(rng, features, truth, np.minimum(0.01 + surprise, 1) * weight)
            parts.append(part._replace(weights=part.weights * (weight / count)))
            if kind == Kind.CLEAN:
                clean.append(features)
    joiner = network.fit_network(rng, parts, _EXPERTS, _WIDTH, _STEPS, _DECAY)
    return joiner, _thresholds(np.hstack([network.probabilities(joiner, f) for f in clean]))


def _thresholds(probabilities: np.ndarray) -> np.ndarray:
    """For calibrated probabilities, the best threshold is half the best F1 that can be expected.

    That is about 0.5 for a genome's F1. A rare pathway's threshold hardly moves a genome's F1,
    so there the pathway's own F1 decides.
    """
    ranked = -np.sort(-probabilities, 1)
    expected = 2 * ranked.cumsum(1) / (np.arange(1, ranked.shape[1] + 1) + ranked.sum(1)[:, None])
    rareness = _RARE / (_RARE + ranked.mean(1))
    return np.round(0.5 + rareness * (np.maximum(expected.max(1) / 2, 0.2) - 0.5), 2)


def _odds(yes: np.ndarray, no: np.ndarray, floor: float) -> np.ndarray:
    return np.log((yes + floor) / (no + floor))


@jax.jit
def _member_logits(params: Params, x: Array) -> Array:
    return jnp.clip(member_logits(params, x), -15, 15).swapaxes(1, 2)
