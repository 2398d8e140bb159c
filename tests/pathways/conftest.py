import pytest

from leads_jax import pathways
from leads_jax.datasets.simulated import simulate

GAPSEQ = """id\tname\thierarchy\ttaxrange\treaId\treaEc\tkeyRea\tsuperpathway\tspont
|A-PWY|\talpha\t|Pathways|,|Biosynthesis|\t|TAX-2|\tA1-RXN,A2-RXN,A3-RXN,A4-RXN\t1.1.1.1/1.1.1.2,1.9.3.1,2.2.2.2,\tA3-RXN\tFalse\tA4-RXN
|B-PWY|\tbeta\t|Pathways|\t|TAX-2|\tA1-RXN,B1-RXN,B2-RXN\t1.1.1.1/1.1.1.2,3.3.3.3,3.3.3.4\t\tFalse\t
|C-PWY|\tgamma\t|Pathways|\t|TAX-2|\tC1-RXN\t\t\tFalse\t
"""


@pytest.fixture(scope="session")
def three(tmp_path_factory):
    """A rule model of three pathways, in which 1.9.3.1 is retired."""
    folder = tmp_path_factory.mktemp("three")
    (folder / "meta.tbl").write_text(GAPSEQ)
    (folder / "moved.tsv").write_text("old\tnew\n1.9.3.1\t7.1.1.9\n")
    return pathways.train(
        definitions=pathways.read_definitions(folder / "meta.tbl"),
        transfers=pathways.read_transfers(folder / "moved.tsv"),
        method="rule",
    )


@pytest.fixture(scope="session")
def world():
    """Simulated training genomes, test genomes of other genera, and definitions."""
    data, definitions = simulate(genomes=1500, ecs=400, pathways=150)
    held = data.folds() == 0
    return data.take(~held), data.take(held), definitions


@pytest.fixture(scope="session")
def blend(world):
    train, _, definitions = world
    return pathways.train(train.ecs, train.labels, definitions)
