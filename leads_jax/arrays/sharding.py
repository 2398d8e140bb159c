"""Work shared among devices and processes, with the functions that one device runs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from leads_jax.errors import require


def device_mesh() -> Mesh:
    """One axis over every device of every process."""
    return Mesh(np.array(jax.devices()), ("devices",), axis_types=(AxisType.Auto,))


def place(tree: Any, mesh: Mesh | None, axis: int | None = None) -> Any:
    """Split each array along `axis` over the mesh, or with None give every device all of it.

    Every process passes the same values, and only its own part is copied to its devices.
    With no mesh, the arrays stay as they are.
    """
    if mesh is None:
        return tree
    spec = PartitionSpec() if axis is None else PartitionSpec(*[None] * axis, mesh.axis_names)

    def put(leaf: Any) -> jax.Array:
        array = np.asarray(leaf)
        size = 0 if axis is None else array.shape[axis]
        require(size % mesh.size == 0, f"{size} cannot be shared evenly by {mesh.size} devices")
        return jax.make_array_from_callback(
            array.shape, NamedSharding(mesh, spec), lambda index: array[index]
        )

    return jax.tree.map(put, tree)


def collect(tree: Any) -> Any:
    """The whole of each array, as NumPy, in every process. All of them must call it."""

    def get(leaf: Any) -> np.ndarray:
        if isinstance(leaf, jax.Array) and not leaf.is_fully_addressable:
            return multihost_utils.process_allgather(leaf, tiled=True)
        return np.asarray(leaf)

    return jax.tree.map(get, tree)


def map_chunks(function: Callable[..., Any], whole: Any, chunks: Any, mesh: Mesh | None) -> Any:
    """Stack `function(whole, chunk)` over the first axis of `chunks`, a chunk at a time.

    With a mesh, whose size must divide that axis, each device takes its share of the chunks.
    Every process gets the whole result, as NumPy arrays.
    """
    return collect(_map_chunks(function, place(whole, mesh), place(chunks, mesh, 0), mesh))


@partial(jax.jit, static_argnames=("function", "mesh"))
def _map_chunks(function: Callable[..., Any], whole: Any, chunks: Any, mesh: Mesh | None) -> Any:
    def run(whole: Any, chunks: Any) -> Any:
        return jax.lax.map(partial(function, whole), chunks)

    if mesh is None:
        return run(whole, chunks)
    split = PartitionSpec(mesh.axis_names)
    parts = jax.shard_map(run, mesh=mesh, in_specs=(PartitionSpec(), split), out_specs=split)
    return parts(whole, chunks)
