import bz2
import gzip
import lzma
import os
import tracemalloc

import pytest

from leads_jax.errors import InputError
from leads_jax.formats import text
from leads_jax.formats.text import read_blocks, read_text

TEXT = "gène\t“café”\nb\t2\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(file, encoding, newline):
    assert read_text(file(TEXT.replace("\n", newline).encode(encoding))) == TEXT


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, bytes])
@pytest.mark.parametrize("name", ["a.txt", "a.gz"])
def test_compression_goes_by_content(file, compress, name):
    assert read_text(file(compress(TEXT.encode("utf-16")), name)) == TEXT


def test_a_pipe_is_read_once():
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(TEXT.encode()))
    os.close(writer)
    assert read_text(f"/dev/fd/{reader}") == TEXT
    os.close(reader)


def test_blocks_are_whole_lines(file, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 5)
    assert list(read_blocks(file(TEXT.replace("\n", "\r\n")))) == TEXT.splitlines(keepends=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "an empty file"),
        (b" \n\n", "an empty file"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "truncated or damaged"),
        (bz2.compress(TEXT.encode())[:-9], "truncated or damaged"),
        (lzma.compress(TEXT.encode())[:-9], "truncated or damaged"),
        (b"PK\x03\x04 a workbook", "workbook"),
        (b"text, then\0\0\0", "binary or damaged"),
    ],
)
def test_what_is_not_text_is_named(file, content, cause):
    with pytest.raises(InputError, match=f"input.tsv: .*{cause}"):
        read_text(file(content))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="none: No such file"):
        read_text(tmp_path / "none")
    with pytest.raises(InputError, match="a folder"):
        read_text(tmp_path)


@pytest.mark.parametrize(("unit", "cause"), [(b"a", "a line is over 32 MB"), (b"\n", "expands")])
def test_a_ten_gigabyte_bomb_is_refused_in_bounded_memory(file, unit, cause):
    bomb = file(bz2.compress(unit * (1 << 24)) * 640)
    tracemalloc.start()
    with pytest.raises(InputError, match=cause):
        read_text(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def test_the_limit_on_size(file):
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        list(read_blocks(file(b"a line\n" * 200_000), 1 << 20))


def test_an_accent_apart_from_its_letter_reads_as_the_joined_one(tmp_path):
    (tmp_path / "names").write_text("Cafe\u0301\t95\n", "utf-8")
    assert read_text(tmp_path / "names") == "Caf\u00e9\t95\n"
