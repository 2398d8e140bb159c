"""Settings of the whole process that make a command faster. The library never changes them."""

import atexit
import ctypes
import gc
import os
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # From glibc's malloc.h.


def tune_process() -> None:
    """Call it before NumPy is imported."""
    gc.set_threshold(100_000)  # Collecting every 700 objects takes a tenth of the start-up.
    atexit.register(gc.freeze)  # And the collections on the way out, a fifth of a short command.
    # OpenBLAS's idle threads otherwise spin, on the cores that JAX and our own threads need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    if platform.libc_ver()[0] == "glibc":
        # Keep freed arrays' pages for the next block: faulting them in anew took a fifth of a job.
        for option, value in {_ARENA_MAX: 1, _MMAP_MAX: 0, _TRIM_THRESHOLD: 1 << 30}.items():
            ctypes.CDLL(None).mallopt(option, value)
