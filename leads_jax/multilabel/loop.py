"""The loop of section 3: train members on a subset, score the pool, build the next subset."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Literal, NamedTuple, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, ArrayLike, PRNGKeyArray
from scipy import sparse

from leads_jax.arrays.blocks import Matrix, dense, on_host
from leads_jax.errors import DivergedError, require
from leads_jax.hooks import Progress
from leads_jax.multilabel.conditioning import Conditioning, condition, find_conditioning, fold
from leads_jax.multilabel.objective import Params, Penalty
from leads_jax.multilabel.proximal import ProximalState, proximal
from leads_jax.multilabel.schedule import Block, Schedule, View
from leads_jax.multilabel.selection import compile_scoring, select, subset_size
from leads_jax.multilabel.settings import Settings
from leads_jax.multilabel.training import Optimizer, State, init, step

_CONDITIONING_ROWS = 1000

Split = Literal["members", "labels", "samples"]


class History(NamedTuple):
    """One entry per round; NaN for rounds still to come."""

    loss: np.ndarray
    """Mean training loss per sample and label."""
    samples: np.ndarray
    """The size of the subset that the members drew from."""
    labels_kept: np.ndarray
    """Labels with a positive among the chosen samples."""
    mean_score: np.ndarray


class Run(NamedTuple):
    """A fit after some rounds: its result so far, and all that is needed to go on."""

    params: Params
    chosen: np.ndarray
    """Rows, best first."""
    scores: np.ndarray
    history: History
    rounds: int
    state: State


def blank_run() -> Run:
    """A run of no rounds with the default optimiser: the structure to read a saved run into."""
    empty: Any = np.zeros(0)
    params = Params(empty, empty)
    return Run(
        params, empty, empty, History(*[empty] * 4), 0, State(params, ProximalState(*[empty] * 4))
    )


class _Numbers(NamedTuple):
    """The traced settings."""

    penalty: Penalty
    growth: float
    samples: float


def fit(
    key: PRNGKeyArray,
    x: Matrix | View,
    y: Matrix,
    settings: Settings = Settings(),  # noqa: B008
    *,
    optimizer: Optimizer | None = None,
    factors: ArrayLike | None = None,
    callback: Callable[[Run], None] | None = None,
    progress: Progress | None = None,
    resume: Run | None = None,
    mesh: Mesh | None = None,
    split: Split = "labels",
    choose: bool = True,
) -> Run:
    """Fit an ensemble to dense or sparse features x and labels y (0/1 or ±1).

    The data stays on the host and is streamed in blocks; x may be a `View`, to make features as
    they are needed. `optimizer` defaults to `proximal`, and `factors` are the penalty's.
    `callback` is given the run after each round, and such a run can be passed as `resume`;
    `progress` is given the steps done and their total. With a `mesh`, its devices share each step
    by `split`; every process passes the same data and gets the result. Without `choose`, the last
    round chooses no samples, which saves scoring the pool and leaves the model the same.
    """
    see, y = _checked(x, y)
    n, members = y.shape[0], settings.members
    features = see(np.random.default_rng(0), 0, np.arange(1)).shape[1]
    require(split in get_args(Split), f"split must be one of {get_args(Split)}, not {split!r}")
    if factors is not None:
        factors = np.broadcast_to(np.asarray(factors, np.float32), (y.shape[1], features))
        require(np.all((factors > 0) & np.isfinite(factors)), "penalty factors must be positive")
    seed = np.asarray(jax.random.key_data(key)).tolist()

    # Compiling uses one core, so a helper compiles the rest while the training is compiled.
    helper = ThreadPoolExecutor(1)
    frequencies = (np.asarray(y.sum(0), np.float32) + 0.5) / (n + 1)
    start = helper.submit(_init, frequencies, members, features, optimizer)
    rng = np.random.default_rng([*seed, 0])
    chosen = rng.permutation(n)[: subset_size(n, settings)]
    conditioning = _conditioning(rng, see, n, settings)
    ahead = helper.submit(_compile_ahead, conditioning, see, y, settings)
    helper.shutdown(wait=False)

    l21, l1, ridge = map(float, (settings.l21, settings.l1, settings.ridge))
    penalty = Penalty(l21, l1, ridge, jax.device_put(factors), settings.groups)
    schedule = Schedule(n, features, settings)
    run = resume
    if run:
        state, chosen, history = jax.tree.map(jnp.array, run.state), run.chosen, run.history
    else:
        state, history = start.result(), History(*np.full((4, settings.rounds), np.nan))
    for round_ in range(int(run.rounds) if run else 0, settings.rounds):
        rng, losses = np.random.default_rng([*seed, 1 + round_]), []
        numbers = _Numbers(penalty, float(settings.growth), float(schedule.shares[round_]))
        for done, block in schedule.blocks(rng, round_, chosen, see, y):
            jax.block_until_ready(state)  # The host stays one block ahead, no more.
            state, loss = _train(
                state, conditioning, numbers, block, optimizer, settings.labels, mesh, split
            )
            losses.append(loss)
            if progress:
                progress(done, sum(schedule.steps))

        if mesh:  # Each process has all of the state, and scores the pool for itself.
            state = jax.device_put(jax.device_get(state))
        ahead.result()
        params, finite = _fold(conditioning, state.params)
        mean_loss = float(np.sum(losses)) / (schedule.steps[round_] * y.shape[1])
        # Guessing each label's frequency costs at most log 2.
        if not (finite and mean_loss < 3 * math.log(2)):
            raise DivergedError(
                f"training diverged in round {round_ + 1} (loss {mean_loss:.3g}); "
                "lower the learning rate, or scale the features"
            )
        if choose or round_ + 1 < settings.rounds:
            chosen, scores = select(rng, params, partial(see, rng, 0), y, settings)
            choice = float(np.count_nonzero(y[chosen].sum(0))), float(scores.mean())
        else:
            chosen, scores, choice = chosen[:0], np.zeros(0, np.float32), (np.nan, np.nan)
        entry = np.c_[(mean_loss, schedule.sizes[round_], *choice),]
        history = History(*np.where(np.arange(settings.rounds) == round_, entry, history))
        run = Run(params, chosen, scores, history, round_ + 1, state)
        if callback:
            callback(run._replace(state=jax.tree.map(np.array, state)))
    assert run is not None
    return run


def _checked(x: Matrix | View, y: Matrix) -> tuple[View, Any]:
    labels = on_host(y)
    require(labels.ndim == 2 and all(labels.shape), f"y must be a matrix, not {labels.shape}")
    marks = labels.data if sparse.issparse(labels) else labels
    require(((np.abs(marks) == 1) | (marks == 0)).all(), "labels must be 0/1 or ±1")
    labels = sparse.csr_array(labels > 0)
    if callable(x):
        return x, labels
    features = on_host(x)
    require(
        features.ndim == 2 and features.shape[0] == labels.shape[0] and features.shape[1],
        f"x and y must be matrices with a row per sample, not {features.shape} and {labels.shape}",
    )
    values = features.data if sparse.issparse(features) else features
    require(np.isfinite(values).all(), "x holds NaN or infinity")
    return lambda rng, member, rows: dense(features[rows]), labels


def _conditioning(rng: np.random.Generator, see: View, n: int, settings: Settings) -> Conditioning:
    rows = rng.permutation(n)[:_CONDITIONING_ROWS]
    found = [
        find_conditioning(rng, dense(see(rng, member, rows)), settings.damped)
        for member in range(settings.members)
    ]
    return jax.device_put(jax.tree.map(lambda *parts: np.stack(parts), *found))


def _compile_ahead(conditioning: Conditioning, see: View, y: Any, settings: Settings) -> None:
    """Take a blank model through the end of a round."""
    members, features = conditioning.mean.shape
    shape = (members, y.shape[1], features)
    blank = jax.device_put(Params(np.zeros(shape, np.float32), np.zeros(shape[:2], np.float32)))  # type: ignore[arg-type]
    compile_scoring(
        _fold(conditioning, blank)[0], partial(see, np.random.default_rng(0), 0), y, settings
    )


@partial(jax.jit, static_argnames=("members", "features", "optimizer"))
def _init(frequencies: Array, members: int, features: int, optimizer: Optimizer | None) -> State:
    return init((optimizer or proximal)(1.0), members, features, frequencies)


@partial(jax.jit, static_argnames=("optimizer", "labels", "mesh", "split"), donate_argnames="state")
def _train(
    state: State,
    conditioning: Conditioning,
    numbers: _Numbers,
    block: Block,
    optimizer: Optimizer | None,
    labels: int | None,
    mesh: Mesh | None,
    split: Split,
) -> tuple[State, Array]:
    def share(tree: Any, *axes: str) -> Any:
        """Lay out arrays whose leading axes have these meanings."""
        if mesh is None:
            return tree
        spec = PartitionSpec(*(mesh.axis_names if axis == split else None for axis in axes))
        return jax.lax.with_sharding_constraint(tree, NamedSharding(mesh, spec))

    def advance(index: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
        batch = share(jax.tree.map(lambda steps: steps[index], block.batches), "members", "samples")
        state = carry[0]._replace(params=share(carry[0].params, "members", "labels"))
        state, info = step(
            jax.random.wrap_key_data(block.keys[index], impl="threefry2x32"),
            state,
            batch._replace(x=jax.vmap(condition)(conditioning, batch.x)),
            optimizer=(optimizer or partial(proximal, growth=numbers.growth))(block.rates[index]),
            penalty=numbers.penalty,
            samples=numbers.samples,
            labels=labels,
        )
        return state, carry[1] + info.loss.mean()

    return share(jax.lax.fori_loop(0, block.real, advance, (state, jnp.zeros(()))))


@jax.jit
def _fold(conditioning: Conditioning, params: Params) -> tuple[Params, Array]:
    params = jax.vmap(fold)(conditioning, params)
    # The folded intercepts hold a sum over all the weights.
    return params, jnp.isfinite(params.intercepts).all()
