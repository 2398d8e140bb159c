"""Random walks that move between types of node, as in pathway2vec's "crt" (Basher and Hallam)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from leads_jax.arrays.bits import random_uniform
from leads_jax.embedding.sparse import take_rows
from leads_jax.errors import require


@dataclass(frozen=True)
class WalkSettings:
    """How a walk chooses its next node: first a type, then a neighbour of that type."""

    length: int = 100
    #: How many of the last nodes' types a walk remembers, and so avoids.
    memory: int = 3
    #: The weights of staying in the current type and of leaving it.
    stay: float = 0.55
    leave: float = 0.84
    #: node2vec's p and q: a step back has weight 1/p, and a step outward 1/q.
    back: float = 0.55
    outward: float = 0.84

    def __post_init__(self) -> None:
        require(
            self.length >= 2 and self.memory >= 0, "a walk needs length 2 or more, memory 0 or more"
        )
        for name in ("stay", "leave", "back", "outward"):
            require(0 < getattr(self, name) < math.inf, f"{name} must be above 0")


class Graph(NamedTuple):
    """An undirected graph; `neighbours` is sorted by node, then by the neighbour's type and id."""

    types: Int[ArrayLike, " nodes"]
    neighbours: Int[ArrayLike, " arcs"]
    #: Where each node's neighbours of each type begin, and how many they are.
    start: Int[ArrayLike, "nodes types"]
    size: Int[ArrayLike, "nodes types"]


def make_graph(edges: Int[ArrayLike, "n 2"], types: Int[ArrayLike, " nodes"]) -> Graph:
    """Loops and repeated edges are dropped. Types are counted from 0; every node needs an edge."""
    edges, types = np.asarray(edges, np.int64), np.asarray(types, np.int32)
    nodes, kinds = len(types), int(types.max()) + 1
    require(types.min() >= 0, "types must be counted from 0")
    require(((edges >= 0) & (edges < nodes)).all(), f"edges must join ids of the {nodes} nodes")
    edges = edges[edges[:, 0] != edges[:, 1]]
    source, target = np.concatenate([edges, edges[:, ::-1]]).T
    group, target = np.divmod(np.unique((source * kinds + types[target]) * nodes + target), nodes)
    count = np.bincount(group, minlength=nodes * kinds).astype(np.int32).reshape(nodes, kinds)
    require(count.any(axis=1).all(), "every node needs an edge to another")
    start = np.cumsum(count, dtype=np.int32).reshape(count.shape) - count
    return Graph(types, target.astype(np.int32), start, count)


def type_weights(
    count: Int[Array, "n types"],
    recent: Int[Array, "n memory"],
    current: Int[Array, " n"],
    settings: WalkSettings,
) -> Float[Array, "n types"]:
    """Neighbours of the type × (stay or leave) ÷ (1 + times that the type is in memory)."""
    kinds = jnp.arange(count.shape[1])
    remembered = (recent[:, :, None] == kinds).sum(axis=1)
    moving = jnp.where(current[:, None] == kinds, settings.stay, settings.leave)
    return count * moving / (1 + remembered)


class _Walkers(NamedTuple):
    key: Array
    walks: Array
    done: Array
    #: The type that is chosen for the next node, or −1.
    kind: Array


def random_walks(
    key: PRNGKeyArray, graph: Graph, starts: Int[ArrayLike, " n"], settings: WalkSettings
) -> Int[Array, "n length"]:
    """One walk from each of `starts`.

    The node2vec bias is drawn by rejection, which needs no table for each edge. A walker whose
    proposal is rejected tries again in the next pass while the others go on.
    """
    graph, starts = jax.tree.map(jnp.asarray, (graph, starts))
    types, rows = jnp.asarray(graph.types), jnp.arange(len(starts))
    back, outward = 1 / settings.back, 1 / settings.outward

    def advance(walkers: _Walkers) -> _Walkers:
        key, subkey = jax.random.split(walkers.key)
        for_type, for_node, for_bias = random_uniform(subkey, (3, len(starts)))
        places = walkers.done[:, None] - 1 - jnp.arange(max(settings.memory, 2))
        last = jnp.take_along_axis(walkers.walks, jnp.maximum(places, 0), axis=1, mode="clip")
        here, previous = last[:, 0], last[:, 1]
        recent = jnp.where(places >= 0, take_rows(types, last), -1)

        count = take_rows(jnp.asarray(graph.size), here)
        weights = type_weights(count, recent[:, : settings.memory], recent[:, 0], settings)
        kind = jnp.where(walkers.kind >= 0, walkers.kind, _choose(for_type, weights))
        start, size = _stretch(graph, here, kind)
        offset = jnp.minimum((for_node * size).astype(jnp.int32), size - 1)
        proposal = take_rows(jnp.asarray(graph.neighbours), start + offset)

        near = _linked(graph, previous, proposal, kind)
        bias = jnp.where(proposal == previous, back, jnp.where(near, 1.0, outward))
        accepted = (for_bias * max(back, 1.0, outward) < bias) | (walkers.done == 1)
        # A rejected proposal is written too, and overwritten by the next.
        walks = walkers.walks.at[rows, walkers.done].set(proposal, mode="drop")
        done = jnp.minimum(walkers.done + accepted, settings.length)
        return _Walkers(key, walks, done, jnp.where(accepted, -1, kind))

    walks = jnp.repeat(starts.astype(jnp.int32)[:, None], settings.length, axis=1)
    ones = jnp.ones(len(starts), jnp.int32)
    return jax.lax.while_loop(
        lambda walkers: walkers.done.min() < settings.length,
        advance,
        _Walkers(key, walks, ones, -ones),
    ).walks


def _choose(uniform: Array, weights: Array) -> Array:
    """A column of each row in proportion to its weight; rounding cannot give one of weight 0."""
    before = weights @ jnp.triu(jnp.ones((weights.shape[1],) * 2), 1)
    reached = (weights > 0) & (before <= (uniform * weights.sum(axis=1))[:, None])
    return jnp.where(reached, jnp.arange(weights.shape[1], dtype=jnp.int32), 0).max(axis=1)


def _stretch(graph: Graph, nodes: Array, kinds: Array) -> tuple[Array, Array]:
    cells = nodes * jnp.shape(graph.size)[1] + kinds
    return take_rows(jnp.ravel(graph.start), cells), take_rows(jnp.ravel(graph.size), cells)


def _linked(graph: Graph, nodes: Array, others: Array, kinds: Array) -> Array:
    """Whether each of `others`, of type `kinds`, is its node's neighbour, by binary search."""
    neighbours = jnp.asarray(graph.neighbours)
    start, size = _stretch(graph, nodes, kinds)
    bits = 32 - jax.lax.clz(size.max())

    def halve(turn: Array, found: Array) -> Array:
        probe = found + (1 << (bits - 1 - turn))
        return jnp.where(
            (probe < size) & (take_rows(neighbours, start + probe) <= others), probe, found
        )

    found = jax.lax.fori_loop(0, bits, halve, jnp.zeros_like(start))
    return (size > 0) & (take_rows(neighbours, start + found) == others)
