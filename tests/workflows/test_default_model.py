import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from leads_jax import pathways
from leads_jax.datasets.download import DownloadError
from leads_jax.errors import LeadsError
from leads_jax.workflows import training_data
from leads_jax.workflows.default_model import default_model


@pytest.fixture
def trainings(toy, tmp_path, monkeypatch):
    """Put a quick model in the default's place, and list each time that it is trained."""
    calls = []

    def gather(dataset):
        calls.append(dataset)
        time.sleep(0.2)
        return {"definitions": pathways.read_definitions(toy / "definitions.tsv"), "method": "rule"}

    monkeypatch.setenv("LEADS_JAX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(training_data, "gather", gather)
    return calls


def test_runs_at_once_train_one_model(trainings):
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(lambda _: default_model(), range(3)))
    assert trainings == ["paprica"]
    assert len({model.sha256() for model in models}) == 1


def test_a_damaged_model_is_replaced(trainings):
    path = default_model().path
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    default_model()
    assert path.read_bytes() == whole


def test_a_cache_that_cannot_be_written_costs_only_time(trainings, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert default_model().method == "rule"
    assert "LEADS_JAX_CACHE" in caplog.text


def test_offline_the_error_says_how_to_go_on(trainings, monkeypatch):
    def gather(dataset):
        raise DownloadError("cannot download")

    monkeypatch.setattr(training_data, "gather", gather)
    with pytest.raises(LeadsError, match=r"download all.*--model"):
        default_model()
