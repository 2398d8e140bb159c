"""A trained pathway model, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from leads_jax.errors import InputError
from leads_jax.formats.digest import file_sha256
from leads_jax.formats.model_file import load_model, save_model
from leads_jax.formats.text import FilePath
from leads_jax.multilabel.ensemble import Vote
from leads_jax.multilabel.objective import Params
from leads_jax.pathways.blend import Blend
from leads_jax.pathways.catalogue import Catalogue
from leads_jax.pathways.network import Network
from leads_jax.pathways.numbering import Numbering

METHODS = ("leads", "elastic-net", "minpath", "rule")


@dataclass(frozen=True)
class Learnt:
    """What labelled genomes have taught."""

    ecs: list[str]
    pathways: list[str]
    params: Params
    """On the ECs and then `touched`. The weights of any embedding features are folded in."""
    touched: np.ndarray
    """The pathways for which having any of their reactions is a feature."""
    relatives: np.ndarray
    """Some training genomes' ECs, as rows of packed bits."""
    least_ecs: int
    """A sample with fewer known ECs is a fragment."""
    seldom: Sequence[str] = ()
    """Labels that few training genomes or none have; a definition can overrule them."""
    vote: Vote = "mean"
    vote_weights: np.ndarray | None = None
    binarise: bool = True
    embeddings: np.ndarray | None = None
    blend: Blend | None = None


@dataclass(frozen=True)
class Model:
    method: str
    catalogue: Catalogue
    numbering: Numbering
    summary: dict[str, Any]
    """Settings, seed and data sources."""
    learnt: Learnt | None = None
    judge: Network | None = None
    """Calls pathways from their definitions."""
    golden: bool = False
    path: Path | None = None
    """Where it was loaded from."""

    def save(self, path: FilePath) -> None:
        arrays: dict[str, np.ndarray] = {}
        parts = {f.name: _flatten(getattr(self, f.name), f.name, arrays) for f in fields(self)[:-1]}
        save_model(path, "pathways", arrays, parts)

    def sha256(self) -> str | None:
        """The hash of the file that the model was loaded from."""
        return file_sha256(self.path) if self.path else None


_PARTS: dict[str, Any] = {
    "catalogue": Catalogue,
    "numbering": Numbering,
    "judge": Network,
    "learnt": Learnt,
    "learnt.params": Params,
    "learnt.blend": Blend,
    "learnt.blend.network": Network,
}


def load(path: FilePath) -> Model:
    file = load_model(path, "pathways")

    def build(value: Any, name: str) -> Any:
        if name in _PARTS and value is not None:
            return _PARTS[name](**{key: build(v, f"{name}.{key}") for key, v in value.items()})
        return file.arrays.get(name, value)

    try:
        return Model(**{key: build(v, key) for key, v in file.meta.items()}, path=Path(path))
    except (TypeError, AttributeError) as error:
        raise InputError(f"{path}: the model file lacks some of its parts") from error


def _flatten(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """What goes into the metadata. Arrays go into `arrays`, under dotted names."""
    if name in _PARTS and value is not None:
        keys = getattr(value, "_fields", None) or [field.name for field in fields(value)]
        return {key: _flatten(getattr(value, key), f"{name}.{key}", arrays) for key in keys}
    if hasattr(value, "shape"):
        arrays[name] = np.asarray(value)
        return None
    return value
