"""Time a call, and print a benchmark's figures."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from leads_jax.formats.output import open_output


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The median time of `job`."""
    marks = [time.perf_counter()]
    for _ in range(repeats):
        job()
        marks.append(time.perf_counter())
    return float(np.median(np.diff(marks)))


def in_turns(jobs: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Each job's median time. They take turns, so that a drift in the machine's speed hits all."""
    rounds = [[seconds(job) for job in jobs.values()] for _ in range(repeats)]
    return dict(zip(jobs, np.median(rounds, axis=0).tolist(), strict=True))


def report(results: dict[str, float], path: Path | None) -> None:
    """Print the figures, and write them as JSON if asked."""
    for name, value in results.items():
        print(f"{name:60}{value:14,.{0 if value >= 1e5 else 3}f}")
    if path:
        with open_output(path) as stream:
            stream.write(json.dumps(results, indent=2).encode())
