import errno
import gzip
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from leads_jax.errors import InputError
from leads_jax.formats.output import atomic_output, check_outputs, write_table
from leads_jax.formats.table import open_source

FRAME = pl.DataFrame({"sample": ["=1+1", "a\tb"], "score": [-0.5, None], "@ok": [True, False]})
TEXT = "sample\tscore\t'@ok\n'=1+1\t-0.5\t1\na b\t\t0\n"


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write_table([FRAME[:1], FRAME[:0], FRAME[1:]], tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == TEXT


@given(st.lists(st.text("=+-@'\",;#aé1", min_size=1), min_size=1), st.sampled_from(["tsv", "csv"]))
@example([";"], "csv")
@example(['"', '"a"'], "csv")
def test_our_readers_undo_the_escape(tmp_path_factory, names, extension):
    path = tmp_path_factory.mktemp("out") / f"out.{extension}"
    write_table(pl.DataFrame({"count": 1, "sample": names}), path)
    assert open_source(path).columns(name=1)["name"].to_list() == names


def test_a_gz_name_compresses(tmp_path):
    write_table(FRAME, tmp_path / "out.tsv.gz")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode() == TEXT


@pytest.mark.parametrize("path", [None, "-", "/dev/stdout", "/dev/fd/1"])
def test_standard_output(capfd, path):
    check_outputs([path], [])
    write_table(FRAME, path)
    assert capfd.readouterr().out == TEXT


def test_a_link_stays_a_link_and_a_private_file_private(file, tmp_path):
    target = file("old")
    target.chmod(0o600)
    (tmp_path / "link").symlink_to(target)
    write_table(FRAME, tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == (TEXT, 0o600)


def test_a_named_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        with atomic_output(pipe) as temporary:
            temporary.write_text("all of it")
    assert received.result() == "all of it"
    assert pipe.is_fifo()


def test_an_interruption_leaves_the_old_file(file, tmp_path):
    def frames():
        yield FRAME
        raise KeyboardInterrupt

    old = file("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(frames(), old)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["out.tsv", "out.tsv.gz"])
def test_a_full_disk_leaves_the_old_file_and_names_it(file, tmp_path, name):
    old, limits = file("old", name), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=name) as caught:
            write_table(pl.DataFrame({"n": range(50_000)}), old)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.errno == errno.EFBIG
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_closed_pipe_ends_quietly():
    script = """import sys, polars as pl
from leads_jax.cli.runtime import run
from leads_jax.formats.output import write_table
sys.exit(run(lambda: write_table(pl.DataFrame({"n": range(300_000)}), None)))"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline() == b"n\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_two_writers_leave_one_whole_file(tmp_path):
    frames = [pl.DataFrame({"n": [n] * 50_000}) for n in range(4)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(write_table, frames, [tmp_path / "out"] * 4))
    (path,) = tmp_path.iterdir()
    assert any(map(pl.read_csv(path).equals, frames))


def test_outputs_are_checked_before_work(file, tmp_path):
    source = file("data", "bins/a.gff")
    (tmp_path / "link").symlink_to(source)
    os.link(source, tmp_path / "hard")
    for outputs, inputs, cause in [
        (["link"], [source], "overwrite an input"),
        (["hard"], [source], "overwrite an input"),
        (["bins/a.gff"], [source.parent], "in the input folder"),
        (["new", "bins/../new"], [], "two outputs"),
        (["none/new"], [], "does not exist"),
        (["bins"], [], "a folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_outputs([tmp_path / name for name in outputs], inputs)
    check_outputs([tmp_path / "bins/new", None, "/dev/null", "/dev/null"], [source.parent, None])
