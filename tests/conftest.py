import os
from pathlib import Path

import polars as pl
import pytest
from hypothesis import settings

from leads_jax.cli.main import main
from leads_jax.datasets.simulated import simulate
from leads_jax.formats.output import write_table

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests away from the user's cache and data folder."""
    os.environ["LEADS_JAX_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("LEADS_JAX_DATA", None)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and independent scorers beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("no real data beside the checkout")
    return SHARED


@pytest.fixture
def command(capfd):
    """Run `leads-jax` in this process; return the exit status, standard output and error."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return (status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A folder with tables of 240 simulated genomes: ec.tsv, labels.tsv and definitions.tsv."""
    folder = tmp_path_factory.mktemp("toy")
    data, definitions = simulate(genomes=240, ecs=120, pathways=60)
    for name, table in {"ec": data.ecs, "labels": data.labels}.items():
        cells = pl.DataFrame(table.values.toarray().astype(int), table.columns, orient="row")
        write_table(data.genomes.select("genome").hstack(cells), folder / f"{name}.tsv")
    write_table(definitions.steps.select("pathway", ec="reaction"), folder / "definitions.tsv")
    return folder


def pytest_collection_modifyitems(items):
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker(pytest.mark.real_data)
