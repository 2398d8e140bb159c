"""Fit an ensemble, or the whole blend, to labelled genomes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np
from scipy import sparse

from leads_jax.errors import require
from leads_jax.formats.matrix import CountTable
from leads_jax.hooks import Progress, Saver
from leads_jax.multilabel.ensemble import skill
from leads_jax.multilabel.loop import Run, blank_run, fit
from leads_jax.multilabel.objective import Params
from leads_jax.multilabel.schedule import View
from leads_jax.multilabel.settings import Settings
from leads_jax.pathways.blend import SPECIALISTS, Blend, Clues, encode, fit_joiner
from leads_jax.pathways.catalogue import Catalogue
from leads_jax.pathways.degrade import Degrader
from leads_jax.pathways.evidence import Examiner
from leads_jax.pathways.model import Learnt
from leads_jax.pathways.numbering import align
from leads_jax.pathways.relatives import Relatives, cluster, pack

BLEND = Settings(
    members=len(SPECIALISTS), rounds=3, epochs=0.8, l1=1.0, ridge=4.0, learning_rate=0.007
)
"""The members of the blend."""
OWN_FACTOR = 0.05
"""A pathway's own ECs are penalised this much, and step that much faster."""
MOST_WEIGHTS = 10**9
_RARE_EC = 1 / 350
_STRAIN, _GENUS = 0.975, 0.88  # Cosines between genomes.
_MOST_RELATIVES, _MOST_HELD_OUT = 8000, 1000


@dataclass(frozen=True)
class Problem:
    """Labelled genomes as arrays."""

    samples: list[str]
    ecs: list[str]
    pathways: list[str]
    counts: sparse.csr_array
    y: sparse.csr_array
    examiner: Examiner
    embeddings: np.ndarray | None = None
    """(ECs, dimensions)."""

    @cached_property
    def touched(self) -> np.ndarray:
        """The pathways for which having any of their reactions is worth a feature of its own."""
        some = self.counts[:: 1 + len(self.samples) // 2000].toarray()
        share = np.mean(self.examiner(some.T).found > 0, 1)
        return np.flatnonzero((self.examiner.sizes[:, 0] >= 2) & (np.abs(share - 0.5) < 0.49))

    @cached_property
    def _extend(self) -> Callable[[np.ndarray], np.ndarray]:
        return self.examiner.touched(self.touched)

    def features(self, x: np.ndarray) -> np.ndarray:
        """The ECs x, then `touched`, then the supplement's Eq. 2.1 features, x E / r."""
        if self.embeddings is None:
            return self._extend(x)
        return np.hstack([self._extend(x), x.astype("f") @ self.embeddings / len(self.ecs)])

    def fold(self, params: Params) -> Params:
        """The model with no embedding features that equals `params`."""
        weights, intercepts = jax.device_get(params)
        if self.embeddings is not None:
            weights, embedded = np.split(weights.copy(), [-self.embeddings.shape[1]], -1)
            weights[..., : len(self.ecs)] += embedded @ self.embeddings.T / len(self.ecs)
        return Params(weights, intercepts)

    def factors(self) -> np.ndarray | None:
        if not self.examiner.own.nnz:
            return None
        rows = np.arange(len(self.pathways))[:, None]
        own = np.hstack([self.examiner.own.astype(bool).toarray(), rows == self.touched])
        extra = 0 if self.embeddings is None else self.embeddings.shape[1]
        return np.where(np.pad(own, ((0, 0), (0, extra))), np.float32(OWN_FACTOR), np.float32(1))


def pose(
    ecs: CountTable,
    labels: CountTable,
    catalogue: Catalogue,
    embeddings: CountTable | None = None,
    least_positives: int = 1,
) -> Problem:
    """Keep the pathways that can be learnt, and the ECs that are not rare or are theirs.

    The tables have the same samples. They are sorted, so that a file's order has no effect.
    """
    rows = np.argsort(ecs.samples, kind="stable")
    positives = np.bincount(labels.values.indices, minlength=len(labels.columns))
    pathways = sorted(np.compress(positives >= least_positives, labels.columns).tolist())
    require(pathways, f"no pathway is present in {least_positives} or more training genomes")
    genomes = np.bincount(ecs.values.indices, minlength=len(ecs.columns))
    own = catalogue.under(ecs.columns, catalogue.members[catalogue.rows(pathways)]).sum(0) > 0
    kept = np.compress(genomes > np.where(own, 0, _RARE_EC * len(rows)), ecs.columns).tolist()
    require(kept, "the training genomes have no ECs in common")
    vectors = embeddings and align(embeddings, kept).toarray().T
    require(vectors is None or vectors.any(), "none of the training ECs has an embedding")
    counts, y = align(ecs, kept)[rows], align(labels, pathways)[rows]
    samples = [ecs.samples[row] for row in rows]
    return Problem(samples, kept, pathways, counts, y, Examiner(catalogue, pathways, kept), vectors)


class Fitter:
    """Runs the fits of one training in turn, with one progress count and one checkpoint."""

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        seed: int,
        fits: int = 1,
        checkpoint: Saver | None = None,
        progress: Progress | None = None,
        **identity: Any,
    ) -> None:
        weights = settings.members * len(problem.ecs) * len(problem.pathways)
        require(weights <= MOST_WEIGHTS, f"{weights:,} weights are over the limit of a billion")
        self.problem, self.settings, self.seed = problem, settings, seed
        self._checkpoint, self._progress = checkpoint, progress
        self._factors = problem.factors()
        self._runs, self._done = [blank_run()] * fits, 0
        if checkpoint:
            data = (problem.counts, problem.y, problem.embeddings, self._factors)
            inputs = {"data": data, "settings": (settings, identity), "seed": seed}
            self._runs = checkpoint.restore(self._runs, inputs)

    def __call__(self, rows: np.ndarray, view: View, choose: bool = False) -> Run:
        """Fit the genomes `rows`, of which `view` gives the features."""
        at, fits, problem = self._done, len(self._runs), self.problem

        def save(run: Run) -> None:
            self._runs[at] = run
            if self._checkpoint:
                self._checkpoint.save(self._runs)

        def report(done: int, total: int) -> None:
            if self._progress:
                self._progress(100 * at + 100 * done // total, 100 * fits)

        run = fit(
            jax.random.key(self.seed),
            view,
            problem.y[rows],
            self.settings,
            factors=self._factors,
            callback=save if self._checkpoint else None,
            progress=report,
            resume=self._runs[at] if self._runs[at].rounds else None,
            choose=choose,
        )
        self._done += 1
        return run._replace(params=problem.fold(run.params))


def learn_ensemble(fitter: Fitter, binarise: bool, choose: bool = False) -> tuple[Learnt, Run]:
    problem = fitter.problem
    x = problem.counts.astype(bool) if binarise else problem.counts
    run = fitter(
        np.arange(x.shape[0]), lambda rng, member, rows: problem.features(x[rows].toarray()), choose
    )
    some = np.random.default_rng(fitter.seed).permutation(x.shape[0])[:2000]
    return replace(_learnt(problem, run.params, some), binarise=binarise), run


def weigh_members(problem: Problem, learnt: Learnt) -> np.ndarray:
    """How well each member knows each pathway, on at most 8,000 of the training genomes."""
    rows = slice(None, None, 1 + len(problem.samples) // 8000)
    x = (problem.counts.sign() if learnt.binarise else problem.counts)[rows].toarray()
    x = problem.examiner.touched(learnt.touched)(x)
    return np.asarray(skill(learnt.params, x, problem.y[rows].toarray()))


def learn_blend(fitter: Fitter) -> Learnt:
    """Fit the members twice: without the genomes that the network learns from, and then on all."""
    problem, rng = fitter.problem, np.random.default_rng(fitter.seed)
    counts, y, n = problem.counts, problem.y, len(problem.samples)
    order = rng.permutation(n)
    leader = np.empty(n, int)
    leader[order] = order[cluster(counts[order], _STRAIN, _MOST_RELATIVES)]
    distinct = np.unique(leader)
    held, lessons = _hold_out(rng, counts, leader, distinct)
    degrade = Degrader(counts)

    def members(rows: np.ndarray) -> Params:
        def view(rng: np.random.Generator, member: int, batch: np.ndarray) -> np.ndarray:
            return problem.features(degrade(rng, SPECIALISTS[member], rows[batch]).x)

        return fitter(rows, view).params

    codes = encode(problem.examiner, counts[distinct], y[distinct])
    seen = ~held[distinct]
    relatives = Relatives(pack(counts[distinct[seen]]), len(problem.ecs))
    first = members(np.flatnonzero(~held))
    clues = Clues(first, problem.touched, relatives, codes[seen], problem.examiner)
    with ThreadPoolExecutor(1) as pool:  # The network's small steps leave a core free.
        joiner = pool.submit(fit_joiner, rng, clues, degrade, lessons, y)
        learnt = _learnt(problem, members(np.arange(n)), distinct)
        return replace(learnt, blend=Blend(codes, *joiner.result()))


def _hold_out(
    rng: np.random.Generator, counts: sparse.csr_array, leader: np.ndarray, distinct: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whole clusters, as new genera are, and a few lone genomes, as new strains are.

    Returns a mark on each row, and the marked rows that differ from each other.
    """
    wanted = min(len(distinct) // 4, _MOST_HELD_OUT)
    groups = cluster(counts[distinct], _GENUS, len(distinct))
    sizes = np.bincount(groups)
    order = rng.permutation(np.flatnonzero((sizes > 0) & (sizes <= 1 + wanted // 20)))
    novel = distinct[np.isin(groups, order[np.cumsum(sizes[order]) <= wanted])]
    held = np.isin(leader, novel)
    others = rng.permutation(np.flatnonzero(~held))
    lone = others[others != leader[others[0]]][: max(wanted // 4, min(len(others) // 5, 100))]
    held[lone] = True
    return held, np.concatenate([novel, lone])


def _learnt(problem: Problem, params: Params, relatives: np.ndarray) -> Learnt:
    least = int(np.ceil(np.median(np.diff(problem.counts.indptr)) / 10))
    bits = pack(problem.counts[relatives])
    return Learnt(
        problem.ecs,
        problem.pathways,
        params,
        problem.touched,
        bits,
        least,
        embeddings=problem.embeddings,
    )
