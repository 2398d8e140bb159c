"""Outputs that are written whole or not at all, and never over an input."""

import io
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING

from xopen import xopen

from leads_jax.errors import require
from leads_jax.formats.text import FilePath

if TYPE_CHECKING:
    import polars as pl

# A spreadsheet runs a cell that starts so. Apostrophes count, so that the escape reverses.
_FORMULA = r"^('*[=+\-@])"
_ROWS_AT_ONCE = 200_000


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Before any work, refuse outputs that cannot be written or would replace an input.

    The files under an input that is a folder are inputs too. `None` is passed over in both.
    """
    sources = [Path(path) for path in inputs if path is not None and os.path.exists(path)]
    taken: set[Path] = set()
    for path in outputs:
        if path is None or str(path) == "-":
            continue
        target = Path(os.path.realpath(path))
        require(not target.is_dir(), f"{path}: this is a folder; name a file to write")
        if target.is_file():
            for source in sources:
                require(not target.samefile(source), f"{path}: this would overwrite an input")
                require(
                    not target.is_relative_to(source.resolve()),
                    f"{path}: this would overwrite a file in the input folder {source}",
                )
        if _is_stream(path):
            continue
        require(target not in taken, f"{path}: named for two outputs")
        taken.add(target)
        require(target.parent.is_dir(), f"{path}: the folder {target.parent} does not exist")
        writable = all(os.access(p, os.W_OK) for p in (target.parent, target) if p.exists())
        require(writable, f"{path}: no permission to write here")


@contextmanager
def atomic_output(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path, whose file takes the place of `path` if the block ends well."""
    if _is_stream(path):
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, "output")
            with Path(folder, "output").open("rb") as source, open_output(path) as stream:
                shutil.copyfileobj(source, stream)
        return
    target = Path(os.path.realpath(path))  # A link stays a link.
    temporary = target.with_name(f".{secrets.token_hex(6)}.part{target.suffix[:16]}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            temporary.chmod(target.stat().st_mode | 0o600)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.errno and str(error.filename) in ("None", str(temporary)):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def open_output(path: FilePath | None) -> Iterator[IO[bytes]]:
    """A stream to `path`, compressed if its name says so. `None` or "-" is standard output."""
    if path is None or str(path) in ("-", "/dev/stdout"):
        sys.stdout.flush()
        # Under `python -u` the buffer is raw, and its writes can fall short with no error.
        raw = isinstance(sys.stdout.buffer, io.FileIO)
        with (
            open(sys.stdout.fileno(), "wb", closefd=False)
            if raw
            else nullcontext(sys.stdout.buffer) as stream
        ):
            yield stream
            stream.flush()
    elif _is_stream(path):
        with open(path, "ab") as stream:
            yield stream
    else:
        with atomic_output(path) as temporary, xopen(temporary, "wb", threads=0) as packed:
            yield packed


def write_table(frames: "pl.DataFrame | Iterable[pl.DataFrame]", path: FilePath | None) -> None:
    """Write one table with a header: tab-separated, or comma-separated if it is named `.csv`.

    Booleans become 0 and 1. Text that a spreadsheet would run gets a leading apostrophe.
    """
    import polars as pl

    separator = "," if ".csv" in Path(path or "").suffixes[-2:] else "\t"
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    safe = text.str.replace_all(r"[\t\r\n]", " ").str.replace(_FORMULA, "'$1").replace("", None)
    risky = text.str.contains_any(["\t", "\r", "\n"]) | text.str.contains(_FORMULA) | (text == "")
    header = True
    with open_output(path) as stream:
        for frame in [frames] if isinstance(frames, pl.DataFrame) else frames:
            for start in range(0, max(frame.height, 1), _ROWS_AT_ONCE):
                rows = frame.slice(start, _ROWS_AT_ONCE)
                mended = rows.select(risky.any()).to_numpy().any()  # Looking is far quicker.
                rows = rows.with_columns(
                    safe if mended else text, pl.col(pl.Boolean).cast(pl.UInt8)
                )
                # Python does the writing, since polars hides which system error it met.
                buffer = io.BytesIO()
                rows.rename(_safe_name).write_csv(
                    buffer, separator=separator, include_header=header
                )
                # Not `getbuffer`: if a write fails, Python 3.12 can crash in collecting the view.
                stream.write(buffer.getvalue())
                header = False


def _safe_name(name: str) -> str:
    return re.sub(_FORMULA, r"'\1", re.sub(r"[\t\r\n]", " ", name))


def _is_stream(path: FilePath) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor, which cannot be replaced."""
    if re.fullmatch(r"-|/dev/std(out|err)|(/dev|/proc/\w+)/fd/\d+", str(path)):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
