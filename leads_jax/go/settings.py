"""What a user can choose about training."""

import math
from dataclasses import dataclass

from leads_jax.errors import require
from leads_jax.formats.evidence import expand_evidence

METHOD_NAMES = ("ranker", "ease", "neighbours", "frequency", "transe", "transe-tpr")
_LARGEST = {"dim": 4096, "batch": 8192, "negatives": 8192, "epochs": 1_000_000}


@dataclass(frozen=True)
class Settings:
    """How to train. Those from `dim` on apply to the TransE methods only."""

    method: str = "ranker"
    #: Evidence codes, or groups of them, to learn from; empty for all.
    evidence: tuple[str, ...] = ()
    seed: int = 0
    dim: int = 64
    batch: int = 1024
    #: Negatives drawn for each batch's softmax. More are slower and more accurate.
    negatives: int = 1024
    #: 0 stands for 20, or 10 for "transe-tpr", whose epochs are about four times as long.
    epochs: int = 0
    #: Find the number of epochs, at most `epochs`, on the validation split, then train on all.
    early_stopping: bool = False
    #: How far up "transe-tpr" adds ancestors as triples; None is all the way.
    tpr_depth: int | None = 2
    tpr_weight: float = 1.0

    def __post_init__(self) -> None:
        require(
            self.method in METHOD_NAMES,
            f"no method {self.method!r}; choose one of {', '.join(METHOD_NAMES)}",
        )
        if not self.epochs:
            object.__setattr__(self, "epochs", 10 if self.method == "transe-tpr" else 20)
        expand_evidence(self.evidence)
        require(0 <= self.seed < 2**31, f"the seed must be from 0 to 2^31 - 1, not {self.seed}")
        for name, most in _LARGEST.items():
            value = getattr(self, name)
            require(1 <= value <= most, f"{name} must be from 1 to {most:,}, not {value}")
        require(self.tpr_depth is None or self.tpr_depth >= 1, "the TPR depth must be 1 or more")
        require(0 < self.tpr_weight < math.inf, "the TPR weight must be above 0")
