"""How a caller follows a long job, and keeps it across interruptions."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

Progress: TypeAlias = Callable[[int, int], None]
"""It is given the work done and the total."""


class Saver(Protocol):
    """Keeps a run, as `leads_jax.workflows.checkpoint.Checkpoint` does."""

    def restore(self, start: Any, inputs: Mapping[str, Any]) -> Any: ...

    def save(self, state: Any) -> None: ...
