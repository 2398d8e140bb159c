"""The time and peak memory of a whole process."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from leads_jax.errors import LeadsError


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def timed(command: Sequence[object], variables: Mapping[str, str] | None = None) -> Cost:
    """Run `command` with more environment `variables`, and discard its output."""
    words, environment = [str(word) for word in command], {**os.environ, **(variables or {})}
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if child.returncode:
            errors.seek(0)
            raise LeadsError(f"{' '.join(words)} failed: {errors.read()[-500:]}")
    return Cost(seconds, usage.ru_maxrss / 2**20)
