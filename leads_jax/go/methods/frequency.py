"""The baseline: a term's score is the share of genes that have it directly."""

import numpy as np

from leads_jax.go.methods.interface import Hooks, Parameters, Request, Scorer
from leads_jax.go.release import Release
from leads_jax.go.settings import Settings


def fit(known: Release, settings: Settings, hooks: Hooks) -> Parameters:
    return {}


def scorer(parameters: Parameters, known: Release, request: Request) -> Scorer:
    scores = shares(known)[request.terms]
    return lambda genes: np.tile(scores, (genes.stop - genes.start, 1))


def shares(known: Release) -> np.ndarray:
    return known.direct.sum(axis=0) / np.float32(len(known.genes))


def tie_breaks(known: Release) -> np.ndarray:
    """Small enough to order only the terms that another method cannot tell apart."""
    return np.float32(1e-3) * shares(known)
