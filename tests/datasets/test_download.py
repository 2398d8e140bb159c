import hashlib
import http.server
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from leads_jax.datasets import download as module
from leads_jax.datasets.download import DownloadError, Entry, download, manifest
from leads_jax.errors import InputError

CONTENT = b"some data\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.agents.append(self.headers["User-Agent"])
        time.sleep(0.05)
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()
        self.wfile.write({"/cut": CONTENT[:50], "/wrong": CONTENT.upper()}.get(self.path, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("LEADS_JAX_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.agents, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def get(server, path="/file", sha256=SHA256):
    return download(server.url + path, "data.txt", licence="CC0", sha256=sha256)


def test_runs_at_once_download_once_and_show_the_licence(server, caplog):
    with caplog.at_level(logging.INFO), ThreadPoolExecutor() as pool:
        paths = list(pool.map(get, [server] * 4))
    assert [path.read_bytes() for path in paths] == [CONTENT] * 4
    assert [agent.split("/")[0] for agent in server.agents] == ["leads-jax"]
    assert "licence: CC0" in caplog.text


def test_a_damaged_copy_in_the_cache_is_replaced(server):
    get(server).write_bytes(b"damaged")
    assert get(server).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("path", "sha256", "cause"),
    [("/missing", None, "status 404"), ("/cut", None, "broke"), ("/wrong", SHA256, "SHA-256")],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, path, sha256, cause):
    with pytest.raises(DownloadError, match=cause):
        get(server, path, sha256)
    assert all(file.suffix == ".lock" for file in (tmp_path / "downloads").iterdir())


def test_offline_the_error_says_how_to_go_on(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(DownloadError, match=r"no connection.*data\.txt.*LEADS_JAX_DATA"):
        get(server)


def test_the_data_folder_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("LEADS_JAX_DATA", str(tmp_path))
    (tmp_path / "data.txt").write_bytes(CONTENT)
    assert get(server) == tmp_path / "data.txt"
    (tmp_path / "data.txt").write_bytes(b"another release")
    with pytest.raises(InputError, match="SHA-256 is wrong"):
        get(server)
    assert not server.agents


def test_a_cache_that_cannot_be_written(server, tmp_path):
    (tmp_path / "downloads").write_text("in the way")
    with pytest.raises(DownloadError, match="set LEADS_JAX_CACHE"):
        get(server)


def test_a_cached_file_needs_no_writing(server, tmp_path):
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads/data.txt").write_bytes(CONTENT)
    assert list((tmp_path / "downloads").iterdir()) == [get(server)]
    assert list((tmp_path / "downloads").iterdir()) == [tmp_path / "downloads/data.txt"]


def test_the_command_prints_paths_and_licences(server, command, monkeypatch):
    entry = Entry("definitions", "data.txt", "CC0", SHA256, f"{server.url}/file")
    monkeypatch.setattr(module, "manifest", lambda: {entry.name: entry})
    status, out, err = command("download", "definitions")
    assert (status, out) == (0, f"{get(server)}\n")
    assert "data.txt: licence: CC0" in err
    assert command("download", "nothing")[0] == 2


def test_the_command_fetches_a_go_release(server, command):
    flags = ("--date", "2020-01-01", "--organism", "chicken", "--server", server.url)
    status, out, err = command("download", "go", *flags)
    assert status == 0
    assert [Path(line).read_bytes() for line in out.splitlines()] == [CONTENT] * 2
    assert f"{server.url}/2020-01-01/annotations/goa_chicken.gaf.gz" in err
    assert "CC BY 4.0" in err


def test_the_manifest_matches_the_real_files(shared):
    for entry in manifest().values():
        content = (shared / "data/downloads" / entry.name).read_bytes()
        assert hashlib.sha256(content).hexdigest() == entry.sha256
