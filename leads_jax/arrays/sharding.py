"""Work shared among devices and processes, with the functions that one device runs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec


def device_mesh() -> Mesh:
    """One axis over every device of every process."""
    return Mesh(np.array(jax.devices()), ("devices",), axis_types=(AxisType.Auto,))


def place(tree: Any, mesh: Mesh, axis: int | None = None) -> Any:
    """Split each array along `axis` over the mesh, or with None give every device all of it.

    Every process passes the same values, and only its own part is copied to its devices.
    """
    spec = PartitionSpec() if axis is None else PartitionSpec(*[None] * axis, mesh.axis_names)

    def put(leaf: Any) -> jax.Array:
        array = np.asarray(leaf)
        return jax.make_array_from_callback(
            array.shape, NamedSharding(mesh, spec), lambda index: array[index]
        )

    return jax.tree.map(put, tree)


def map_chunks(function: Callable[..., Any], whole: Any, chunks: Any, mesh: Mesh | None) -> Any:
    """Stack `function(whole, chunk)` over the first axis of `chunks`, a chunk at a time.

    With a mesh, whose size must divide that axis, each device takes its share of the chunks.
    Every process gets the whole result, as NumPy arrays.
    """
    if mesh is not None:
        whole, chunks = place(whole, mesh), place(chunks, mesh, 0)
    return jax.device_get(_map_chunks(function, whole, chunks, mesh))


@partial(jax.jit, static_argnames=("function", "mesh"))
def _map_chunks(function: Callable[..., Any], whole: Any, chunks: Any, mesh: Mesh | None) -> Any:
    def run(whole: Any, chunks: Any) -> Any:
        return jax.lax.map(partial(function, whole), chunks)

    if mesh is None:
        return run(whole, chunks)
    split = PartitionSpec(mesh.axis_names)
    parts = jax.shard_map(run, mesh=mesh, in_specs=(PartitionSpec(), split), out_specs=split)
    everywhere = NamedSharding(mesh, PartitionSpec())
    return jax.lax.with_sharding_constraint(parts(whole, chunks), everywhere)
