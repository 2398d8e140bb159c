"""What every predictor offers."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, Protocol, TypeAlias, cast

import numpy as np

from leads_jax.go.release import Release
from leads_jax.go.settings import Settings

#: Named NumPy arrays and scipy CSR arrays: what a method learnt.
Parameters: TypeAlias = dict[str, Any]
#: From a slice of the query's genes to a float32 gene-by-term matrix; higher is likelier.
Scorer: TypeAlias = Callable[[slice], np.ndarray]
Progress: TypeAlias = Callable[[int, int], None]


class Hooks(NamedTuple):
    """How the caller follows a fit."""

    progress: Progress = lambda done, total: None
    #: Stands in for `embedding.fit` in the TransE methods, to keep checkpoints.
    fit_embeddings: Callable[..., Any] | None = None


class Method(Protocol):
    def fit(self, known: Release, settings: Settings, hooks: Hooks) -> Parameters:
        """Learn from one release."""

    def scorer(
        self, parameters: Parameters, known: Release, query: Release, terms: np.ndarray
    ) -> Scorer:
        """Prepare to score `terms` for the genes of `query`, which need not be in `known`."""


def method(name: str) -> Method:
    """The module of a method, imported only now: some need optax, which is slow to import."""
    return cast(Method, import_module(f"{__package__}.{name.removesuffix('-tpr')}"))
