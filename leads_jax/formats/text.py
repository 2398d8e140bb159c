"""Files to text: decompressed, decoded, with "\\n" line ends, within stated limits."""

import codecs
import io
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TypeAlias
from unicodedata import normalize

from xopen import xopen

from leads_jax.errors import InputError, require

FilePath: TypeAlias = str | os.PathLike[str]

BLOCK = 1 << 23
MAX_LINE = 1 << 25
MAX_WHOLE = 1 << 30
MAX_STREAMED = 1 << 35
# Real tables shrink up to about 100 times; only past the grace is more than this refused.
MAX_EXPANSION = 500
EXPANSION_GRACE = 1 << 27

_BINARY_KINDS = {
    rb'(?s).{4}\0{4}\{"': "a model file",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook or zip archive (unpack it, or save it as text)",
    rb"\x89HDF": "an HDF5 or BIOM file (convert it to a tab-separated table)",
    rb"%PDF-": "a PDF document",
    rb"(?s).{257}ustar": "a tar archive (unpack it)",
}

# Bytes that are not UTF-8 come from Windows programs.
codecs.register_error(
    "windows-1252",
    lambda e: (e.object[e.start : e.end].decode("cp1252", "replace"), e.end),  # type: ignore
)


class WrongKindError(InputError):
    """A file is of another kind than the one asked for."""

    def __init__(self, path: FilePath, found: str, wanted: str = "") -> None:
        super().__init__(f"{path}: this is {found}" + (wanted and f", not {wanted}"))


def read_text(path: FilePath) -> str:
    """The whole of a file as text."""
    return "".join(read_blocks(path, MAX_WHOLE))


def read_blocks(path: FilePath, limit: int = MAX_STREAMED) -> Iterator[str]:
    """A file as blocks of whole lines. It is opened once, so a pipe will do."""
    total = 0
    with _open_text(path) as (stream, stored):
        while block := stream.read(BLOCK):
            if not block.endswith("\n"):
                rest = stream.readline(MAX_LINE)
                require(len(rest) < MAX_LINE, f"{path}: a line is over {MAX_LINE >> 20} MB long")
                block += rest
            if "\0" in block:
                raise WrongKindError(path, "a binary or damaged file (it holds NUL bytes)", "text")
            if not total and len(block) < BLOCK and block.isspace():
                break
            total += len(block)
            require(total <= limit, f"{path}: over the limit of {limit >> 20:,} MB of text")
            require(
                not stored or total <= max(EXPANSION_GRACE, MAX_EXPANSION * stored),
                f"{path}: expands over {MAX_EXPANSION} times; decompress it first if it is sound",
            )
            yield normalize("NFC", block)  # macOS writes an accent apart from its letter.
    if not total:
        raise WrongKindError(path, "an empty file")


@contextmanager
def _open_text(path: FilePath) -> Iterator[tuple[IO[str], int]]:
    """The decoded stream and the stored size, which is 0 for a pipe."""
    try:
        status = os.stat(path)
        require(not stat.S_ISDIR(status.st_mode), f"{path}: this is a folder, not a file")
        # Opened without a name, so that xopen goes by the content and not by the extension.
        with open(os.open(path, os.O_RDONLY), "rb") as raw, xopen(raw, "rb", threads=0) as stream:
            start = stream.peek(512)  # type: ignore[attr-defined]
            for signature, kind in _BINARY_KINDS.items():
                if re.match(signature, start):
                    raise WrongKindError(path, kind, "text")
            text = io.TextIOWrapper(stream, json.detect_encoding(start), "windows-1252")
            yield text, status.st_size if stat.S_ISREG(status.st_mode) else 0
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has error types of its own.
        cause = getattr(error, "strerror", None) or f"truncated or damaged ({error})"
        raise InputError(f"{path}: {cause}") from error
