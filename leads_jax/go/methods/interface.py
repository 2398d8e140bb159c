"""What every predictor offers."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, Protocol, TypeAlias, cast

import numpy as np

from leads_jax.go.release import Release
from leads_jax.go.settings import Settings
from leads_jax.hooks import Progress, Saver

#: Named NumPy arrays and scipy CSR arrays: what a method learnt.
Parameters: TypeAlias = dict[str, Any]
#: From a slice of the request's genes to a float32 gene-by-term matrix; higher is likelier.
Scorer: TypeAlias = Callable[[slice], np.ndarray]


class Hooks(NamedTuple):
    """How the caller follows a fit."""

    progress: Progress = lambda done, total: None
    #: Where the ranker and the TransE methods keep their run, and resume it from.
    checkpoint: Saver | None = None


class Request(NamedTuple):
    """What is to be scored. The genes need not be in the training release."""

    genes: Release
    terms: np.ndarray
    #: Only so many of a gene's best terms in each aspect need exact scores.
    depth: int


class Method(Protocol):
    def fit(self, known: Release, settings: Settings, hooks: Hooks) -> Parameters:
        """Learn from one release."""

    def scorer(self, parameters: Parameters, known: Release, request: Request) -> Scorer:
        """Prepare to score, given what `fit` returned and the release that it learnt from."""


def method(name: str) -> Method:
    """The module of a method, imported only now: some need optax, which is slow to import."""
    return cast(Method, import_module(f"{__package__}.{name.removesuffix('-tpr')}"))
