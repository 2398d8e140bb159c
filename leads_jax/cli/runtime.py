"""What every command and experiment shares: messages, progress, exit codes, compilation cache."""

import argparse
import hashlib
import io
import logging
import os
import platform
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from leads_jax.cli.tuning import tune_process
from leads_jax.errors import LeadsError
from leads_jax.formats.cache import cache_folder
from leads_jax.hooks import Progress


class Parser(argparse.ArgumentParser):
    """Reports a bad flag in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def run(job: Callable[[], object], tuned: bool = True) -> int:
    """Run `job` with messages on standard error, and return the exit status.

    A benchmark that calls a peer in its own process is not `tuned`, so both run as libraries do.
    """
    if tuned:
        tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("leads_jax")
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    # A scheduler's SIGTERM unwinds like Ctrl-C, so that temporary files are removed.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        job()
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        log.error("leads-jax: interrupted")
        return 130
    except (LeadsError, OSError, MemoryError) as error:
        log.error("leads-jax: error: %s", _one_line(error))
        return 1
    except RuntimeError as error:  # JAX has no class of its own for this.
        if "Out of memory" not in str(error):
            raise
        log.error("leads-jax: error: out of memory; use less data or a smaller model")
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
        log.removeHandler(handler)
    return 0


def _one_line(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines()) or "out of memory"


def use_compilation_cache() -> None:
    """Keep compiled programs between runs. Call it before the first JAX computation."""
    import jax

    if jax.config.values["jax_compilation_cache_dir"]:
        return
    with suppress(OSError):  # A read-only cache costs only time.
        folder = cache_folder() / f"compiled-{_processor_key()}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def _processor_key() -> str:
    """Machines that share a home folder must not run each other's machine code."""
    features = platform.machine()
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        features += next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return hashlib.sha256(features.encode()).hexdigest()[:12]


@contextmanager
def progress(description: str) -> Iterator[Progress]:
    """Yield `report(done, total)`, which draws a bar once the work has taken two seconds.

    Where standard error is not a terminal, it writes a line every ten seconds instead.
    """
    terminal, bar = sys.stderr.isatty(), None
    due = time.monotonic() + (2 if terminal else 10)
    with ExitStack() as stack:

        def report(done: int, total: int) -> None:
            nonlocal bar, due
            if time.monotonic() < due:
                return
            if not terminal:
                print(f"{description}: {done / max(total, 1):.0%}", file=sys.stderr)
                due = time.monotonic() + 10
                return
            if bar is None:
                from tqdm.contrib.logging import tqdm_logging_redirect

                loggers = [logging.getLogger("leads_jax")]
                options = {"desc": description, "initial": done, "leave": False}
                bar = stack.enter_context(tqdm_logging_redirect(loggers=loggers, **options))
            bar.total = total
            bar.update(done - bar.n)

        yield report
