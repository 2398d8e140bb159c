"""Many fits from one compilation."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Value = TypeVar("Value")
Result = TypeVar("Result")


def sweep(fit: Callable[[Value], Result], values: Iterable[Value]) -> list[Result]:
    """`[fit(value) for value in values]`, with the same results, in less time.

    Seeds, penalties and learning rates are traced, so only the first fit compiles.
    """
    return list(overlapped(fit, values))


def overlapped(
    job: Callable[[Value], Result], values: Iterable[Value], threads: int = 2
) -> Iterator[Result]:
    """`map(job, values)`, with several jobs at a time after the first, which compiles.

    Each uses the cores that the others' host work and small operations leave idle.
    """
    values = iter(values)
    yield from map(job, islice(values, 1))
    pool, pending = ThreadPoolExecutor(threads), deque[Future[Result]]()
    try:
        for value in values:
            pending.append(pool.submit(job, value))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
