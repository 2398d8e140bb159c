"""TransE's pure training step, and an epoch of them as one scan."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from leads_jax.arrays.bits import random_bits, random_uniform
from leads_jax.arrays.shuffle import shuffled_batches
from leads_jax.embedding import transe
from leads_jax.embedding.negatives import Pools, draw_like, same_type
from leads_jax.embedding.sparse import (
    Optimizer,
    Table,
    init_table,
    row_adagrad,
    take_rows,
    update_rows,
)
from leads_jax.errors import require


@dataclass(frozen=True)
class Settings:
    """How to train TransE."""

    dim: int = 128
    #: 1 or 2. L2 distances to shared negatives are a matrix product, and far faster.
    norm: int = 2
    #: "softmax" shares its negatives across the batch; "margin" draws them for each triple.
    loss: str = "softmax"
    negatives: int = 256
    #: In the softmax, the query's own entity is one more negative, of this weight. A short
    #: relation otherwise leaves that entity nearest, and a random draw almost never shows it.
    self_negative: float = 0.0
    margin: float = 1.0
    #: "tail", or "both": each time that a triple is seen, a coin picks the end to replace.
    corrupt: str = "both"
    #: With `corrupt="both"`, learn each inverse relation instead of negating the relation.
    reciprocal: bool = True
    #: Keep entities at this length (1 in the original TransE); None leaves them free.
    radius: float | None = None
    #: The weight of the squared lengths of each triple's two entities in its loss.
    penalty: float = 0.0
    #: The standard deviation of the first weights.
    init_scale: float = 0.1
    batch: int = 512
    learning_rate: float = 0.1
    #: Lower the rate in equal steps, to `1 / epochs` of it in the last epoch.
    decay: bool = False
    epochs: int = 20
    #: Stop after this many validations with no new best score.
    patience: int = 3
    validate_every: int = 1

    def __post_init__(self) -> None:
        require(self.norm in (1, 2), f"norm must be 1 or 2, not {self.norm}")
        require(self.loss in ("softmax", "margin"), "loss must be softmax or margin")
        require(self.corrupt in ("both", "tail"), "corrupt must be both or tail")
        for name in ("penalty", "self_negative"):
            value = getattr(self, name)
            require(0 <= value < math.inf, f"{name} must be 0 or more, not {value}")
        for name in ("dim", "negatives", "batch", "epochs", "patience", "validate_every"):
            value = getattr(self, name)
            require(value >= 1 and value % 1 == 0, f"{name} must be 1 or more, not {value}")
        for name, most in (("dim", 4096), ("negatives", 65536), ("batch", 65536)):
            require(getattr(self, name) <= most, f"{name} must be at most {most}")
        for name in ("margin", "radius", "init_scale", "learning_rate"):
            value = getattr(self, name)
            require(value is None or 0 < value < math.inf, f"{name} must be above 0, not {value}")

    @property
    def sides(self) -> int:
        """The vectors that each relation has."""
        return 2 if self.reciprocal and self.corrupt == "both" else 1


class Triples(NamedTuple):
    """(head, relation, tail) rows with their weights. A weight of 0 marks padding."""

    ids: Int[ArrayLike, "n 3"]
    weights: Float[ArrayLike, " n"]


class State(NamedTuple):
    """The tables in training. Learnt inverse relations follow the relations."""

    entities: Table
    relations: Table


class Info(NamedTuple):
    """The weighted mean loss before an update, and the weight that it is a mean over."""

    loss: Float[Array, "*steps"]
    weight: Float[Array, "*steps"]


def init(
    key: PRNGKeyArray,
    entities: int,
    relations: int,
    settings: Settings,
    optimizer: Optimizer = row_adagrad,
) -> State:
    """Random tables for a graph with that many entities and relations."""
    bound = settings.init_scale * math.sqrt(3)
    shape = (entities + settings.sides * relations, settings.dim)
    rows = bound * (2 * random_uniform(key, shape) - 1)
    transformation = optimizer(settings.learning_rate)
    return State(
        init_table(_to_radius(rows[:entities], settings.radius), transformation),
        init_table(rows[entities:], transformation),
    )


def embeddings(state: State, settings: Settings) -> transe.Embeddings:
    """The model in a training state."""
    relations = state.relations.rows.reshape(settings.sides, -1, settings.dim)
    return transe.Embeddings(state.entities.rows, relations)


def step(
    key: PRNGKeyArray,
    state: State,
    batch: Triples,
    *,
    settings: Settings,
    pools: Pools,
    optimizer: Optimizer = row_adagrad,
    learning_rate: ArrayLike | None = None,
) -> tuple[State, Info]:
    """One update on the batch's summed loss. `learning_rate`, which may be traced, overrides."""
    ids, weights = jnp.asarray(batch.ids), jnp.asarray(batch.weights)
    real, size, shared = weights > 0, len(weights), settings.loss == "softmax"
    flip, bits = _draws(key, size, settings)
    anchors = jnp.where(flip, ids[:, 2], ids[:, 0])
    answers = jnp.where(flip, ids[:, 0], ids[:, 2])
    relations, sign = ids[:, 1], jnp.where(flip & (settings.sides == 1), -1.0, 1.0)
    if settings.sides == 2:
        relations += jnp.where(flip, len(state.relations.rows) // 2, 0)

    if shared:
        # Each type gets a share of the negatives in proportion to its share of the answers.
        places = jnp.nonzero(real, size=size)[0][jnp.arange(len(bits)) % jnp.maximum(real.sum(), 1)]
        negatives = draw_like(bits, take_rows(answers, places), pools)
        counted = same_type(pools, answers[:, None], negatives) & (answers[:, None] != negatives)
    else:
        negatives = draw_like(bits, answers[:, None], pools).ravel()
        counted = answers[:, None] != negatives.reshape(size, -1)

    def total_loss(rows: Array, relation: Array) -> tuple[Array, Array]:
        anchor, answer, negative = jnp.split(rows, [size, 2 * size])
        points = anchor + sign[:, None] * relation
        true = transe.distance(points, answer, settings.norm)
        if shared:
            false = transe.pairwise_distance(points, negative, settings.norm, _inner)
            losses = transe.softmax_loss(true, false, counted)
            if settings.self_negative:
                own = transe.distance(points, anchor, settings.norm)
                rival = same_type(pools, anchors, answers) & (anchors != answers)
                gap = jnp.where(rival, true - own + math.log(settings.self_negative), -jnp.inf)
                losses = jnp.logaddexp(losses, gap)
        else:
            # Kept as matrices: XLA's sums over three axes are several times slower on a CPU.
            repeated = jnp.repeat(points, settings.negatives, axis=0)
            false = transe.distance(repeated, negative, settings.norm).reshape(size, -1)
            losses = transe.margin_loss(true, false, counted, settings.margin)
        if settings.penalty:
            losses += settings.penalty * jnp.sum(jnp.square(anchor) + jnp.square(answer), axis=1)
        return jnp.sum(weights * losses), weights * losses

    # The gradient is of the gathered rows: one of the table would be as large as the table.
    entities = jnp.concatenate([anchors, answers, negatives])
    (d_entities, d_relations), losses = jax.grad(total_loss, (0, 1), has_aux=True)(
        take_rows(state.entities.rows, entities), take_rows(state.relations.rows, relations)
    )
    # Padding has no loss and no gradient. Nor has a triple beyond the margin, as most soon are.
    active = losses != 0
    drawn = jnp.full(len(bits), active.any()) if shared else jnp.repeat(active, settings.negatives)
    transformation = optimizer(settings.learning_rate if learning_rate is None else learning_rate)
    state = State(
        update_rows(
            state.entities,
            entities,
            d_entities,
            transformation,
            partial(_to_radius, radius=settings.radius) if settings.radius else None,
            jnp.concatenate([active, active, drawn]),
        ),
        update_rows(state.relations, relations, d_relations, transformation, active=active),
    )
    weight = weights.sum()
    return state, Info(losses.sum() / jnp.where(weight > 0, weight, 1), weight)


def epoch(
    key: PRNGKeyArray,
    state: State,
    triples: Triples,
    *,
    settings: Settings,
    pools: Pools,
    optimizer: Optimizer = row_adagrad,
    learning_rate: ArrayLike | None = None,
) -> tuple[State, Info]:
    """A `step` for each batch of the shuffled triples; the `Info` has one entry per step."""
    ids, weights = jnp.asarray(triples.ids), jnp.asarray(triples.weights)
    batch = min(settings.batch, len(ids))
    keys = jax.random.split(key, 1 + -(-len(ids) // batch))
    order, mask = shuffled_batches(keys[0], len(ids), batch)
    batches = Triples(take_rows(ids, order), jnp.where(mask, take_rows(weights, order), 0))

    def advance(state: State, inputs: tuple[Array, Triples]) -> tuple[State, Info]:
        return step(
            inputs[0],
            state,
            inputs[1],
            settings=settings,
            pools=pools,
            optimizer=optimizer,
            learning_rate=learning_rate,
        )

    return jax.lax.scan(advance, state, (keys[1:], batches))


def _inner_gradients(inputs: tuple[Array, Array], outer: Array) -> tuple[Array, Array]:
    """XLA's product with a transposed left side is slow on a CPU, so the small side is turned."""
    points, targets = inputs
    turned = jax.lax.optimization_barrier(points.T)
    return outer @ targets, jax.lax.optimization_barrier(turned @ outer).T


_inner = jax.custom_vjp(lambda points, targets: jnp.inner(points, targets))
_inner.defvjp(lambda *inputs: (jnp.inner(*inputs), inputs), _inner_gradients)


def _draws(key: PRNGKeyArray, size: int, settings: Settings) -> tuple[Array, Array]:
    """Which triples to turn round, and bits for the negatives. Later rows change neither."""
    count = settings.negatives
    if settings.loss == "softmax":
        bits = random_bits(key, (count + size,))
        coins, bits = bits[count:], bits[:count]
    else:
        bits = random_bits(key, (size, 1 + count))
        coins, bits = bits[:, 0], bits[:, 1:]
    return (coins % 2 == 1) & (settings.corrupt == "both"), bits


def _to_radius(rows: Array, radius: float | None) -> Array:
    if radius is None:
        return rows
    return rows * (radius * jax.lax.rsqrt(jnp.square(rows).sum(axis=1, keepdims=True) + 1e-20))
