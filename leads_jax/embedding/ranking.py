"""Filtered ranks and best answers under any scoring function, in bounded memory."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Float, Int

from leads_jax.arrays.padding import even_chunk, round_up
from leads_jax.arrays.sharding import map_chunks
from leads_jax.errors import require

# Scores held at once on a device: 32 MB of them, or for this many queries if that is more.
_CHUNK_SCORES = 2**23
_CHUNK_QUERIES = 64


class Ranks(NamedTuple):
    """An answer's place is one of `better + 1` to `better + tied`; `tied` counts the answer."""

    better: Int[ArrayLike, " queries"]
    tied: Int[ArrayLike, " queries"]


class Pairs(NamedTuple):
    """Cells of the query-by-candidate matrix: `Pairs(*matrix.nonzero())` for a sparse one."""

    query: Int[ArrayLike, "*n"]
    candidate: Int[ArrayLike, "*n"]


def known_answers(queries: Int[ArrayLike, "q 2"], triples: Int[ArrayLike, "n 3"]) -> Pairs:
    """Every tail that `triples` gives to each (entity, relation) query."""
    asked, known = np.asarray(queries, np.int64), np.asarray(triples, np.int64)
    wanted, keys = (rows[:, 0] << 32 | rows[:, 1] for rows in (asked, known))
    relevant = np.flatnonzero(np.isin(keys, wanted))
    order = relevant[np.argsort(keys[relevant])]
    start = np.searchsorted(keys[order], wanted)
    counts = np.searchsorted(keys[order], wanted, "right") - start
    query = np.repeat(np.arange(len(asked)), counts)
    return Pairs(query, known[order[start[query] + _places_in_groups(counts)], 2])


def count_rivals(scores: Float[Array, "q m"], true: Float[Array, " q"]) -> Ranks:
    """Count each row's scores above and equal to `true`. A row with a NaN has no ties at all."""
    column = true[:, None]
    better, tied, lost = jax.lax.reduce(
        tuple(
            flag.astype(jnp.int32)
            for flag in (scores > column, scores == column, jnp.isnan(scores))
        ),
        (jnp.int32(0),) * 3,
        lambda first, second: tuple(a + b for a, b in zip(first, second, strict=True)),
        (1,),
    )
    return Ranks(better, jnp.where(lost > 0, 0, tied))


def rank(
    score: Partial,
    queries: ArrayLike,
    answers: Int[ArrayLike, " q"],
    excluded: Pairs | None = None,
    mesh: Mesh | None = None,
) -> Ranks:
    """Rank each query's answer among the candidates that are not `excluded` for it.

    `score` maps rows of `queries` to a query-by-candidate matrix, higher being likelier, and
    `answers` are columns of it. An answer is never excluded from its own query.
    """
    answers, width = np.asarray(answers), _width(score, queries)
    require(answers.shape == np.shape(queries)[:1], "there must be one answer per query")
    require(answers.min() >= 0 and answers.max() < width, "an answer is not among the candidates")
    query, candidate = _checked(excluded, len(answers), width)
    rivals = candidate != answers[query]
    excluded = Pairs(query[rivals], candidate[rivals])
    ranks, true = _in_chunks(_rank_chunk, score, (queries, answers), excluded, width, mesh)
    require(ranks.tied.all(), "the model gives scores that are NaN")
    # The excluded were given −inf, so an answer with that score has tied with them.
    false_ties = np.unique((query * width + candidate)[rivals & np.isneginf(true)[query]]) // width
    return ranks._replace(tied=ranks.tied - np.bincount(false_ties, minlength=len(answers)))


def top_k(
    score: Partial,
    queries: ArrayLike,
    k: int,
    excluded: Pairs | None = None,
    mesh: Mesh | None = None,
) -> tuple[Float[np.ndarray, "q k"], Int[np.ndarray, "q k"]]:
    """The scores and columns of each query's `k` best candidates, best first, as in `rank`.

    Ties go to the lower column. Where too few are left, the rest have the score −inf.
    """
    require(k >= 1, f"k must be 1 or more, not {k}")
    width = _width(score, queries)
    excluded = Pairs(*_checked(excluded, np.shape(queries)[0], width))
    choose = _top_chunk(min(k, width))
    scores, columns, lost = _in_chunks(choose, score, (queries,), excluded, width, mesh)
    require(not lost.any(), "the model gives scores that are NaN")
    return scores, columns


def rank_metrics(ranks: Ranks, hits: Sequence[int] = (1, 3, 10)) -> dict[str, float]:
    """MRR, mean rank and Hits@k, each averaged over the places that an answer is tied for."""
    better, tied = np.asarray(ranks.better), np.asarray(ranks.tied)
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, (better + tied).max() + 1)))
    each = {
        "mrr": (harmonic[better + tied] - harmonic[better]) / tied,
        "mean_rank": better + (tied + 1) / 2,
        **{f"hits@{k}": np.clip(k - better, 0, tied) / tied for k in hits},
    }
    return {name: float(values.mean()) for name, values in each.items()}


def _without(scores: Array, excluded: Pairs) -> Array:
    return scores.at[excluded.query, excluded.candidate].set(-jnp.inf, mode="drop")


def _rank_chunk(score: Partial, chunk: tuple[Array, Array, Pairs]) -> tuple[Ranks, Array]:
    queries, answers, excluded = chunk
    scores = _without(score(queries), excluded)
    # From the same matrix as its rivals: a score computed apart would round differently.
    true = scores[jnp.arange(len(answers)), answers]
    return count_rivals(scores, true), true


@cache
def _top_chunk(k: int) -> Callable[..., Any]:
    def choose(score: Partial, chunk: tuple[Array, Pairs]) -> tuple[Array, ...]:
        scores = _without(score(chunk[0]), chunk[1])
        return *jax.lax.top_k(scores, k), jnp.isnan(scores).any(axis=1)

    return choose


def _width(score: Partial, queries: ArrayLike) -> int:
    require(np.shape(queries)[0], "there are no queries")
    return jax.eval_shape(lambda score, rows: score(rows), score, np.asarray(queries)[:1]).shape[1]


def _checked(excluded: Pairs | None, queries: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    query, candidate = np.asarray(excluded or np.empty((2, 0)), np.int64)
    inside = (query >= 0) & (query < queries) & (candidate >= 0) & (candidate < width)
    require(inside.all(), "an excluded pair is not among the queries and candidates")
    return query, candidate


def _in_chunks(
    function: Callable[..., Any],
    score: Partial,
    rows: tuple[ArrayLike, ...],
    excluded: Pairs,
    width: int,
    mesh: Mesh | None,
) -> Any:
    count, devices = np.shape(rows[0])[0], 1 if mesh is None else mesh.size
    size = even_chunk(-(-count // devices), max(_CHUNK_SCORES // width, _CHUNK_QUERIES))
    chunks = round_up(-(-count // size), devices)
    # Queries are dealt in turn, so that a run of long exclusion lists is spread over the chunks.
    dealt = np.minimum(np.arange(size * chunks), count - 1).reshape(size, chunks).T
    place, chunk = np.divmod(np.asarray(excluded.query), chunks)
    order = np.argsort(chunk, kind="stable")
    counts = np.bincount(chunk, minlength=chunks)
    cells = np.full((2, chunks, 1 << int(counts.max()).bit_length()), size, np.int32)
    cells[:, chunk[order], _places_in_groups(counts)] = (
        place[order],
        np.asarray(excluded.candidate)[order],
    )
    inputs = (*(np.asarray(array)[dealt] for array in rows), Pairs(*cells))
    results = map_chunks(function, score, inputs, mesh)
    return jax.tree.map(lambda a: a.swapaxes(0, 1).reshape(-1, *a.shape[2:])[:count], results)


def _places_in_groups(counts: np.ndarray) -> np.ndarray:
    """0, 1, 0, 1, 2 for groups of 2 and 3."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
