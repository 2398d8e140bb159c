"""Many fits from one compilation."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Value = TypeVar("Value")
Result = TypeVar("Result")


def sweep(
    fit: Callable[[Value], Result], values: Iterable[Value], workers: int = 2
) -> list[Result]:
    """`[fit(value) for value in values]`, with the same results, in less time.

    Seeds, penalties and learning rates are traced, so only the first fit compiles. The others
    overlap: one uses the cores that another's host work and small operations leave idle.
    """
    values = list(values)
    results = [fit(value) for value in values[:1]]
    pool = ThreadPoolExecutor(workers)
    try:
        return results + list(pool.map(fit, values[1:]))
    finally:
        pool.shutdown(cancel_futures=True)
