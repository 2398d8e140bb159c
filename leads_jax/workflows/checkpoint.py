"""Save any training state now and then, so that a killed run goes on to the same result."""

import dataclasses
import hashlib
import json
import logging
import os
import time
from collections.abc import Mapping
from typing import Any, TypeVar

import jax
import numpy as np

from leads_jax import __version__
from leads_jax.errors import require
from leads_jax.formats.model_file import load_model, save_model
from leads_jax.formats.text import FilePath

_log = logging.getLogger(__name__)
Tree = TypeVar("Tree")


class Checkpoint:
    """A file with the latest state of one run. Call `restore` once, then `save` at will."""

    def __init__(self, path: FilePath, every: float = 60) -> None:
        """`save` writes at most once in `every` seconds."""
        require(every >= 0, f"the seconds between checkpoints must be 0 or more, not {every}")
        self.path, self.every = path, every
        self._digests: dict[str, str] = {}
        self._saved = time.monotonic()

    def restore(self, start: Tree, inputs: Mapping[str, Any]) -> Tree:
        """The saved state, with the structure of `start`; with no file yet, `start` itself.

        `inputs` names all that the result depends on: arrays, sparse matrices, dataclasses and
        plain values. A file that was saved for other inputs is refused, and left as it is.
        Leaves are arrays, PRNG keys or Python numbers, and may change shape during a run.
        """
        named = {"version of leads-jax": __version__, **inputs}
        self._digests = {name: _digest(value) for name, value in named.items()}
        if not os.path.exists(self.path):
            return start
        saved = load_model(self.path, "checkpoint")
        before, arrays = saved.meta.get("digests", {}), saved.arrays
        leaves, structure = jax.tree.flatten_with_path(start)
        names = [jax.tree_util.keystr(path) for path, _ in leaves]
        other = [name for name, digest in self._digests.items() if before.get(name) != digest]
        require(
            not other and set(names) == set(arrays),
            f"{self.path}: this checkpoint is of another run, which differs in its "
            f"{', '.join(other) or 'state'}; delete it or name another file",
        )
        _log.info("%s: resuming from this checkpoint", self.path)
        return jax.tree.unflatten(
            structure,
            [_like(leaf, arrays[name]) for name, (_, leaf) in zip(names, leaves, strict=True)],
        )

    def save(self, state: Any) -> None:
        """Replace the file with `state`, whole or not at all, if it is time to."""
        require(self._digests, "call restore before save, to say which run this is")
        if time.monotonic() - self._saved < self.every:
            return
        arrays = {
            jax.tree_util.keystr(path): jax.random.key_data(leaf) if _is_key(leaf) else leaf
            for path, leaf in jax.tree.leaves_with_path(state)
        }
        summary = {"arrays": len(arrays), "inputs": ", ".join(self._digests)}
        save_model(self.path, "checkpoint", arrays, {"digests": self._digests, "summary": summary})
        self._saved = time.monotonic()


def _is_key(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def _like(leaf: Any, array: Any) -> Any:
    if _is_key(leaf):
        return jax.random.wrap_key_data(array, impl=jax.random.key_impl(leaf))
    return array.item() if isinstance(leaf, int | float) else array


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=_plain, sort_keys=True).encode()).hexdigest()


def _plain(value: Any) -> Any:
    """A stand-in that JSON can write and that changes whenever `value` does."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tocsr"):
        matrix = value.tocsr()
        return [matrix.shape, matrix.indptr, matrix.indices, matrix.data]
    array = np.asarray(jax.random.key_data(value) if _is_key(value) else value, order="C")
    if array.dtype == object:
        if not array.ndim:
            raise TypeError(f"a checkpoint cannot identify a {type(value).__name__}")
        return array.tolist()
    return [str(array.dtype), array.shape, hashlib.sha256(array.data).hexdigest()]
