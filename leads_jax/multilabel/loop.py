"""The loop of section 3: train members on a subset, score the pool, build the next subset."""

import math
from collections.abc import Callable, Iterator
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
from leads_jax.multilabel.conditioning import Conditioning, condition, find_conditioning, fold
from leads_jax.multilabel.objective import Params, Penalty
from leads_jax.multilabel.proximal import ProximalState, proximal
from leads_jax.multilabel.selection import compile_ahead, select, subset_size
from leads_jax.multilabel.settings import Settings
from leads_jax.multilabel.training import Batch, Optimizer, State, init, step

_BLOCK_CELLS = 8_000_000  # Features sent to the device at once.
_BLOCK_STEPS = 32
_CONDITIONING_ROWS = 1000
_WARM_UP_STEPS = 5

Split = Literal["members", "labels", "samples"]
View = Callable[[np.random.Generator, int, np.ndarray], np.ndarray]
"""`(rng, member, rows) -> features`: what a member sees of those samples.

The pool is scored as member 0 sees it, which must then not be at random."""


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
    progress: Callable[[int, int], None] | None = None,
    resume: Run | None = None,
    mesh: Mesh | None = None,
    split: Split = "labels",
) -> Run:
    """Fit an ensemble to dense or sparse features x and labels y (0/1 or ±1).

    The data stays on the host and is streamed in blocks; x may be a `View`, to make features as
    they are needed. `optimizer` defaults to `proximal`, and `factors` are the penalty's.
    `callback` is given the run after each round, and such a run can be passed as `resume`;
    `progress` is given the steps done and their total. With a `mesh`, its devices share each step
    by `split`; every process passes the same data and gets the result.
    """
    see, y = _checked(x, y)
    n, members = y.shape[0], settings.members
    features = see(np.random.default_rng(0), 0, np.arange(1)).shape[1]
    require(split in get_args(Split), f"split must be one of {get_args(Split)}, not {split!r}")
    if factors is not None:
        factors = np.broadcast_to(np.asarray(factors, np.float32), (y.shape[1], features))
        require(np.all((factors > 0) & np.isfinite(factors)), "penalty factors must be positive")
    seed = np.asarray(jax.random.key_data(key)).tolist()

    rng = np.random.default_rng([*seed, 0])
    chosen = rng.permutation(n)[: subset_size(n, settings)]
    conditioning = _conditioning(rng, see, n, settings)
    frequencies = (np.asarray(y.sum(0), np.float32) + 0.5) / (n + 1)
    l21, l1, ridge = map(float, (settings.l21, settings.l1, settings.ridge))
    penalty = Penalty(l21, l1, ridge, jax.device_put(factors), settings.groups)
    sizes, steps = _plan(n, settings)
    rates = _learning_rates(settings.learning_rate, sum(steps))
    length = max(1, min(_BLOCK_STEPS, _BLOCK_CELLS // (members * settings.batch_size * features)))

    # Compiling uses one core, so the scoring is compiled while the training is.
    helper = ThreadPoolExecutor(1)
    ahead = helper.submit(
        compile_ahead, features, partial(see, np.random.default_rng(0), 0), y, settings
    )
    helper.shutdown(wait=False)

    run = resume
    if run:
        state, chosen, history = jax.tree.map(jnp.array, run.state), run.chosen, run.history
    else:
        state = _init(frequencies, members=members, features=features, optimizer=optimizer)
        history = History(*np.full((4, settings.rounds), np.nan))
    for round_ in range(int(run.rounds) if run else 0, settings.rounds):
        rng = np.random.default_rng([*seed, 1 + round_])
        fresh = rng.permutation(np.setdiff1d(np.arange(n), chosen))
        subset = np.concatenate([chosen, fresh[: sizes[round_] - len(chosen)]])
        share = _share(len(subset), settings)
        numbers = _Numbers(penalty, float(settings.growth), float(share))
        rows = np.stack(
            [_batches(rng, subset, share, steps[round_], settings) for _ in range(members)], 1
        )
        done, losses = sum(steps[:round_]), []
        for count, keys, batches in _blocks(rng, see, y, rows, length):
            jax.block_until_ready(state)  # The host stays one block ahead, no more.
            state, loss = _train(
                state, conditioning, numbers, count, keys, rates[done : done + length], batches,
                optimizer=optimizer, labels=settings.labels, mesh=mesh, split=split,
            )  # fmt: skip
            losses.append(loss)
            done += count
            if progress:
                progress(done, sum(steps))

        if mesh:  # Each process has all of the state, and scores the pool for itself.
            state = jax.device_put(jax.device_get(state))
        params, finite = _fold(conditioning, state.params)
        mean_loss = float(np.sum(losses)) / (steps[round_] * y.shape[1])
        # Guessing each label's frequency costs at most log 2.
        if not (finite and mean_loss < 3 * math.log(2)):
            raise DivergedError(
                f"training diverged in round {round_ + 1} (loss {mean_loss:.3g}); "
                "lower the learning rate, or scale the features"
            )
        ahead.result()
        chosen, scores = select(rng, params, partial(see, rng, 0), y, settings)
        entry = (mean_loss, len(subset), np.count_nonzero(y[chosen].sum(0)), scores.mean())
        history = History(*np.where(np.arange(settings.rounds) == round_, np.c_[entry,], history))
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
    labels = (labels > 0).astype(np.float32)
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
        find_conditioning(rng, see(rng, member, rows), settings.damped)
        for member in range(settings.members)
    ]
    return jax.device_put(jax.tree.map(lambda *parts: np.stack(parts), *found))


def _share(size: int, settings: Settings) -> int:
    return max(1, round(settings.member_share * size))


def _plan(n: int, settings: Settings) -> tuple[list[int], list[int]]:
    """Each round's subset size and steps. After the first, as many fresh samples join in."""
    kept = subset_size(n, settings)
    sizes = [kept] + [min(n, 2 * kept)] * (settings.rounds - 1)
    steps = [settings.epochs * _share(size, settings) / settings.batch_size for size in sizes]
    stretch = max(1, settings.min_steps / sum(steps))
    return sizes, [math.ceil(stretch * count) for count in steps]


def _learning_rates(peak: float, steps: int) -> np.ndarray:
    """A rate for each step, and zeros after them for the padding of the last block."""
    index = np.arange(steps + _BLOCK_STEPS)
    shape = np.minimum((index + 1) / _WARM_UP_STEPS, 1) * np.maximum(1 - index / steps, 0)
    return (peak * shape).astype(np.float32)


def _batches(
    rng: np.random.Generator, subset: np.ndarray, share: int, steps: int, settings: Settings
) -> np.ndarray:
    """One member's rows for each step: passes over its own share, each in a new order."""
    own, needed = rng.permutation(subset)[:share], steps * settings.batch_size
    passes = rng.permuted(np.tile(own, (math.ceil(needed / share), 1)), axis=1)
    return passes.ravel()[:needed].reshape(steps, settings.batch_size)


def _blocks(
    rng: np.random.Generator, see: View, y: Any, rows: np.ndarray, length: int
) -> Iterator[tuple[int, np.ndarray, Batch]]:
    """Blocks of `length` steps, with how many of them are real and a random key for each."""
    steps, members, size = rows.shape
    for start in range(0, steps, length):
        block = rows[np.minimum(np.arange(start, start + length), steps - 1)]
        seen = [see(rng, m, block[:, m].ravel()).reshape(length, size, -1) for m in range(members)]
        labels = dense(y[block.ravel()]).reshape(*block.shape, -1)
        batches = Batch(np.stack(seen, 1), labels, np.ones(block.shape, np.float32))  # type: ignore[arg-type]
        yield min(length, steps - start), rng.integers(2**32, size=(length, 2), dtype="u4"), batches


@partial(jax.jit, static_argnames=("members", "features", "optimizer"))
def _init(frequencies: Array, members: int, features: int, optimizer: Optimizer | None) -> State:
    return init((optimizer or proximal)(1.0), members, features, frequencies)


@partial(jax.jit, static_argnames=("optimizer", "labels", "mesh", "split"), donate_argnames="state")
def _train(
    state: State,
    conditioning: Conditioning,
    numbers: _Numbers,
    count: int,
    keys: Array,
    rates: Array,
    batches: Batch,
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
        batch = share(jax.tree.map(lambda steps: steps[index], batches), "members", "samples")
        state = carry[0]._replace(params=share(carry[0].params, "members", "labels"))
        state, info = step(
            jax.random.wrap_key_data(keys[index], impl="threefry2x32"),
            state,
            batch._replace(x=jax.vmap(condition)(conditioning, batch.x)),
            optimizer=(optimizer or partial(proximal, growth=numbers.growth))(rates[index]),
            penalty=numbers.penalty,
            samples=numbers.samples,
            labels=labels,
        )
        return state, carry[1] + info.loss.mean()

    return share(jax.lax.fori_loop(0, count, advance, (state, jnp.zeros(()))))


@jax.jit
def _fold(conditioning: Conditioning, params: Params) -> tuple[Params, Array]:
    params = jax.vmap(fold)(conditioning, params)
    # The folded intercepts hold a sum over all the weights.
    return params, jnp.isfinite(params.intercepts).all()
