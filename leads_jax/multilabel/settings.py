"""What `fit` can be told, and the paper's two configurations."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, get_args

from leads_jax.errors import require
from leads_jax.multilabel.objective import Groups

ACQUISITIONS = (
    *("entropy", "mi", "vr", "npsp", "bernoulli-entropy", "bernoulli-mi"),
    *("balanced", "random", "full"),
)


@dataclass(frozen=True)
class Settings:
    """The defaults fit one model to all the data, which is the most accurate for the time."""

    members: int = 1
    """g."""
    rounds: int = 1
    """τ."""
    epochs: float = 3.0
    """Passes that a member makes over its share in each round."""
    min_steps: int = 120
    """Small data gets more epochs, so that the whole fit has at least this many steps."""
    batch_size: int = 128
    acquisition: str | Callable[..., Any] = "full"
    """A name in `ACQUISITIONS`, or a JAX function `(probabilities, y, positives) -> scores` of
    shapes (members, n, labels), (n, labels) and (labels,), applied to blocks of the pool."""
    fraction: float = 0.3
    """per%: the share of the samples kept after each round."""
    member_share: float = 1.0
    """The share of the current subset that each member trains on."""
    labels: int | None = None
    """How many labels a member draws for each batch; None for all."""
    k: int = 50
    l21: float = 0.0
    """λ."""
    groups: Groups | None = None
    l1: float = 2.0
    ridge: float = 0.0
    learning_rate: float = 0.012
    """The peak; it falls linearly to zero over the whole fit."""
    growth: float = 50.0
    """See `proximal`. Other optimisers ignore it."""
    damped: int = 16
    """See `find_conditioning`. With 0 the objective is exactly Eq. 4.1."""

    def __post_init__(self) -> None:
        def check(names: str, holds: Callable[[Any], bool], wanted: str) -> None:
            for name in names.split():
                value = getattr(self, name)
                require(holds(value), f"{name} must be {wanted}, not {value!r}")

        def whole(least: int, most: float = math.inf) -> Callable[[Any], bool]:
            return lambda value: least <= value <= most and value % 1 == 0

        check("members", whole(1, 1000), "a whole number from 1 to 1000")
        check("rounds batch_size k", whole(1), "a whole number from 1 up")
        check("min_steps damped", whole(0), "a whole number from 0 up")
        check("labels", lambda v: v is None or whole(1)(v), "a whole number from 1 up")
        check("fraction member_share", lambda v: 0 < v <= 1, "above 0 and at most 1")
        check("epochs learning_rate", lambda v: 0 < v < math.inf, "positive and finite")
        check("l21 l1 ridge growth", lambda v: 0 <= v < math.inf, "finite and not negative")
        check("groups", lambda v: v in (None, *get_args(Groups)), "'label', 'feature' or None")
        require(self.groups or not self.l21, "l21 needs groups: 'label' or 'feature'")
        names = ", ".join(ACQUISITIONS)
        check("acquisition", lambda v: callable(v) or v in ACQUISITIONS, f"one of {names}")
        require(
            self.members > 1 or self.acquisition not in ("mi", "bernoulli-mi", "vr"),
            f"{self.acquisition} measures disagreement, so it needs at least 2 members",
        )


PAPER = Settings(
    members=3,
    rounds=3,
    epochs=1,
    batch_size=50,
    acquisition="vr",
    member_share=0.7,
    labels=500,
    l21=10.0,
    groups="label",
    l1=0.0,
    learning_rate=0.02,
    growth=20.0,
    damped=0,
)
"""Sections 5.2 and 6.1."""

TABLE1 = replace(PAPER, rounds=10, fraction=0.7, labels=2000)
"""Section 6.3."""

SELECT = Settings(rounds=2, epochs=1.5, acquisition="balanced")
"""For choosing samples to train on."""

PRESETS = {
    "paper": PAPER,
    "table1": TABLE1,
    "plain": Settings(),
    # For a fit with penalty factors, which shield the weights that matter from the ridge.
    "guided": Settings(epochs=4, l1=1.0, ridge=10.0, learning_rate=0.005),
}


def settings_for(preset: str | None = None, **changes: Any) -> Settings:
    """A preset with some fields changed. With no preset, the base suits the acquisition."""
    require(preset in (None, *PRESETS), f"the presets are {', '.join(PRESETS)}, not {preset!r}")
    acquisition = changes.get("acquisition", "full")
    if preset:
        base = PRESETS[preset]
    elif acquisition in ("full", "balanced"):
        base = SELECT if acquisition == "balanced" else Settings()
    else:
        base = Settings(members=3, rounds=3, epochs=1, member_share=0.7)
    if changes.get("l21") and not base.groups:
        base = replace(base, groups="label")
    return replace(base, **changes)
