"""EASE (Steck, 2019): ridge regression of each term on all the others, in closed form."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import coo_array, csr_array

from leads_jax.errors import require
from leads_jax.go.methods.frequency import tie_breaks
from leads_jax.go.methods.interface import Hooks, Parameters, Request, Scorer
from leads_jax.go.release import Release
from leads_jax.go.settings import Settings
from leads_jax.go.sparse import blocks

PENALTY = 30.0
EXACT_TERMS = 4096
_SMALLEST_WEIGHT = 1e-3


def fit(known: Release, settings: Settings, hooks: Hooks) -> Parameters:
    return {"weights": weights(known.direct, EXACT_TERMS)}


def scorer(parameters: Parameters, known: Release, request: Request) -> Scorer:
    query, terms, _ = request
    learnt, ties = parameters["weights"][:, terms], tie_breaks(known)[terms]
    return lambda genes: (query.direct[genes] @ learnt).toarray() + ties


def weights(annotations: csr_array, exact: int, penalty: float = PENALTY) -> csr_array:
    """The term-by-term weights, without those near zero.

    The inverse is cubic, so only the `exact` commonest terms are solved for jointly. The rest
    each fit what those leave unexplained: being rare, they seldom meet, and the penalty
    outweighs their overlap.
    """
    counts = annotations.sum(axis=0)
    terms = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    head = min(exact, len(terms))
    common, rare = annotations[:, terms[:head]], annotations[:, terms[head:]]
    inverse = _ridge_inverse((common.T @ common).toarray(order="C"), penalty)
    rare_by_gene, overlap = rare.T.tocsr(), (rare.T @ common).tocsr()
    curvature = counts[terms[head:], None] + np.float32(penalty)

    found = []
    spans = [*blocks(head, 512)]
    spans += [slice(head + s.start, head + s.stop) for s in blocks(len(terms) - head, 512)]
    for span in spans:
        if span.start < head:
            solved = inverse[:, span] / -inverse.diagonal()[span]
            np.fill_diagonal(solved[span], 0)
        else:
            solved = (overlap[span.start - head : span.stop - head] @ inverse).T
        left_over = (rare_by_gene @ annotations[:, terms[span]]).toarray() - overlap @ solved
        block = np.concatenate([solved, left_over / curvature])
        np.fill_diagonal(block[span], 0)
        inputs, outputs = np.nonzero(np.abs(block) >= _SMALLEST_WEIGHT)
        found.append((block[inputs, outputs], terms[inputs], terms[span][outputs]))
    values, *where = (np.concatenate(column) for column in zip(*found, strict=True))
    return coo_array((values, np.array(where, np.int32)), shape=(len(counts),) * 2).tocsr()


def _ridge_inverse(gram: np.ndarray, penalty: float) -> np.ndarray:
    """LAPACK's inverse from a Cholesky factor, which takes a third of the work of a solve."""
    gram[np.diag_indices_from(gram)] += penalty
    factor, failed = lapack.spotrf(gram.T, overwrite_a=True)
    require(not failed, "too many genes have just the same terms for EASE's float32 inverse")
    inverse = lapack.spotri(factor, overwrite_c=True)[0].T
    inverse += np.tril(inverse, -1).T
    return inverse
