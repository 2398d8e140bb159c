"""TransE from start to finish: compiled epochs, with validation and a callback between them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from leads_jax.embedding import training
from leads_jax.embedding.negatives import Pools, make_pools
from leads_jax.embedding.sparse import Optimizer, row_adagrad
from leads_jax.embedding.training import Info, Settings, State, Triples
from leads_jax.embedding.transe import Embeddings
from leads_jax.errors import DivergedError, require

#: Training has diverged if it ends with this many times the loss of its first batch.
_WORST_GROWTH = 10


class Run(NamedTuple):
    """All that is needed to go on from the end of an epoch."""

    state: State
    #: The model with the best validation score; it has no rows before the first validation.
    best: Embeddings
    #: The first batch's loss before any update, then each finished epoch's mean.
    losses: Float[np.ndarray, " epochs_and_one"]
    #: One for each validation.
    scores: Float[np.ndarray, " validations"]

    @property
    def epochs(self) -> int:
        """The number of finished epochs."""
        return max(len(self.losses) - 1, 0)


def start(
    key: PRNGKeyArray,
    entities: int,
    relations: int,
    settings: Settings,
    optimizer: Optimizer = row_adagrad,
) -> Run:
    """The run with which `fit` begins. Its tables may be replaced, for a warm start."""
    state = _init(key, entities, relations, _compiled_part(settings), optimizer)
    nothing = np.empty((0, settings.dim), np.float32)
    return Run(state, Embeddings(nothing, nothing[None]), np.empty(0), np.empty(0))


def fit(
    key: PRNGKeyArray,
    triples: Int[ArrayLike, "n 3"],
    entities: int,
    relations: int,
    settings: Settings,
    *,
    weights: ArrayLike | None = None,
    pools: Pools | None = None,
    optimizer: Optimizer = row_adagrad,
    validate: Callable[[Embeddings], float] | None = None,
    callback: Callable[[Run], None] | None = None,
    resume: Run | None = None,
) -> tuple[Embeddings, Run]:
    """Train on (head, relation, tail) rows; return the best or else the last model, and the run.

    `validate` scores a model, higher being better, and turns on early stopping. `callback` gets
    the run after each epoch; the next epoch reuses the memory of its state, so save or copy it
    at once. With such a run as `resume`, and the same other arguments, the result is the same as
    if training had never stopped. A new key, rate or number of epochs compiles nothing.
    """
    data = _checked(triples, weights, entities, relations)
    pools = make_pools(np.zeros(entities, np.int8)) if pools is None else pools
    require(np.shape(pools.start) == (entities,), "pools must have one type per entity")
    data, pools = jax.device_put((data, pools))
    static = _compiled_part(settings)
    if resume is None:
        run = start(key, entities, relations, settings, optimizer)
    else:
        shapes = [table.rows.shape for table in resume.state]
        wanted = [(rows, settings.dim) for rows in (entities, settings.sides * relations)]
        require(shapes == wanted, "the run to resume is of another graph or other settings")
        # A copy, because each epoch uses up the state that it is given.
        run = resume._replace(state=jax.device_put(jax.tree.map(np.array, resume.state)))

    while run.epochs < settings.epochs and not _stalled(run.scores, settings.patience):
        rate = settings.learning_rate * (1 - settings.decay * run.epochs / settings.epochs)
        state, info = _epoch(key, run.epochs, run.state, data, pools, rate, static, optimizer)
        run = run._replace(state=state, losses=_with_loss(run.losses, jax.device_get(info)))
        if validate and (
            run.epochs % settings.validate_every == 0 or run.epochs == settings.epochs
        ):
            run = _validated(run, validate, settings)
        if callback:
            callback(run)

    model = run.best if len(run.scores) else _on_host(run.state, settings)
    if run.losses[-1] > _WORST_GROWTH * max(run.losses[0], 1):
        raise DivergedError(
            f"the loss rose from {run.losses[0]:.3g} to {run.losses[-1]:.3g}: "
            "lower the learning rate"
        )
    return model, run


_init = jax.jit(training.init, static_argnums=(1, 2, 3, 4))


@partial(jax.jit, static_argnames=("settings", "optimizer"), donate_argnames="state")
def _epoch(
    key: Array,
    number: int,
    state: State,
    triples: Triples,
    pools: Pools,
    rate: float,
    settings: Settings,
    optimizer: Optimizer,
) -> tuple[State, Info]:
    return training.epoch(
        jax.random.fold_in(key, number),
        state,
        triples,
        settings=settings,
        pools=pools,
        optimizer=optimizer,
        learning_rate=rate,
    )


def _compiled_part(settings: Settings) -> Settings:
    return replace(settings, learning_rate=1, decay=False, epochs=1, patience=1, validate_every=1)


def _checked(
    triples: ArrayLike, weights: ArrayLike | None, entities: int, relations: int
) -> Triples:
    ids = np.asarray(triples)
    require(ids.ndim == 2 and ids.shape[1] == 3 and len(ids), "triples must be rows of three ids")
    require(ids.dtype.kind in "iu", f"triples must hold integers, not {ids.dtype}")
    require(
        ids.min() >= 0 and (ids < (entities, relations, entities)).all(),
        f"triples must hold ids of {entities} entities and {relations} relations, counted from 0",
    )
    values = np.ones(len(ids), np.float32) if weights is None else np.asarray(weights, np.float32)
    require(values.shape == (len(ids),), "weights must have one value per triple")
    require(
        np.isfinite(values).all() and values.min() >= 0 and values.any(),
        "weights must be finite, 0 or more, and not all 0",
    )
    # Dropped here so that they do not even change the shuffle.
    return Triples(ids[values > 0].astype(np.int32), values[values > 0])


def _with_loss(losses: np.ndarray, info: Info) -> np.ndarray:
    if not np.isfinite(info.loss).all():
        raise DivergedError("the loss is no longer finite: lower the learning rate")
    before = losses if len(losses) else np.asarray(info.loss[:1], float)
    return np.append(before, np.average(info.loss, weights=info.weight))


def _on_host(state: State, settings: Settings) -> Embeddings:
    model = training.embeddings(jax.device_get(state), settings)
    if not all(np.isfinite(np.sum(table)) for table in model):
        raise DivergedError("the embeddings are no longer finite: lower the learning rate")
    return model


def _validated(run: Run, validate: Callable[[Embeddings], float], settings: Settings) -> Run:
    model = jax.tree.map(np.array, _on_host(run.state, settings))
    score = float(validate(model))
    require(not np.isnan(score), "the validation score is NaN")
    best = model if not len(run.scores) or score > run.scores.max() else run.best
    return run._replace(best=best, scores=np.append(run.scores, score))


def _stalled(scores: np.ndarray, patience: int) -> bool:
    return len(scores) > 0 and len(scores) - 1 - int(scores.argmax()) >= patience
