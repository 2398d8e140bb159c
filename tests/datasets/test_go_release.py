import gzip
import http.server
import threading
from pathlib import Path

import pytest

from leads_jax import go
from leads_jax.datasets import worm
from tests.go.world import write_world


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files.get(self.path, b"")
        refused = "python" in self.headers["User-Agent"].lower()
        self.send_response(403 if refused else 200 if content else 404)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("LEADS_JAX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    world = write_world(tmp_path, genes=12)
    ontology, gaf = world.ontology.read_bytes(), gzip.compress(world.earlier.read_bytes())
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.flag = [], f"--server=http://127.0.0.1:{running.server_port}/"
        running.files = {
            "/2020-01-01/ontology/go-basic.obo": ontology,
            "/2020-01-01/annotations/goa_chicken.gaf.gz": gaf,
            "/2020-01-01/annotations/sgd.gaf.gz": gaf,
            "/2026-06-19/ontology/go-basic.obo": ontology,
            "/2026-06-19/annotations/gaf/CHICK-uniprot.gaf.gz": gaf,
        }
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize(
    ("date", "organism"),
    [("2020-01-01", "Chicken"), ("2020-01-01", "sgd"), ("2026-06-19", "chicken")],
)
def test_a_release_is_fetched_once_and_can_be_read(server, command, date, organism):
    asked = ["download", "go", "--date", date, "--organism", organism, server.flag]
    status, printed, messages = command(*asked)
    assert (status, "CC BY 4.0" in messages) == (0, True)
    ontology, gaf = map(Path, printed.splitlines())
    assert len(go.read_release(gaf, go.read_ontology(ontology)).genes) == 12
    assert command(*asked)[1] == printed
    assert len(server.asked) == 2


@pytest.mark.parametrize(
    ("date", "organism", "message"),
    [
        ("2020-01-02", "chicken", "release dates are irregular"),
        ("2020-01-01", "unicorn", "for the organisms"),
        ("1/2/2020", "chicken", "not a date of the form YYYY-MM-DD"),
        ("2020-01-01", "../x", "not an organism"),
    ],
)
def test_faults_say_how_to_go_on(server, command, date, organism, message):
    result = command("download", "go", "--date", date, "--organism", organism, server.flag)
    assert result[:2] == (1, "")
    assert message in result[2].splitlines()[-1]


def test_the_embedded_pair_is_small_and_credited():
    folder = worm.ONTOLOGY.parent
    assert sum(path.stat().st_size for path in folder.iterdir()) < 1_500_000
    assert "CC BY 4.0" in (folder / "CREDIT.txt").read_text()
