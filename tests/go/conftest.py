import functools
import itertools

import pytest

from leads_jax import go
from tests.go.world import obo, write_world


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def earlier(world):
    return go.read_release(world.earlier, go.read_ontology(world.ontology))


@pytest.fixture(scope="session")
def later(world, earlier):
    return go.read_release(world.later, earlier.ontology)


@pytest.fixture(scope="session")
def trained(earlier):
    """A method's model of the made-up earlier release, trained once."""
    return functools.cache(lambda method: go.train(earlier, go.Settings(method)))


@pytest.fixture
def ontology_of(tmp_path):
    def read(*stanzas):
        (tmp_path / "small.obo").write_text(obo(*stanzas))
        return go.read_ontology(tmp_path / "small.obo")

    return read


@pytest.fixture
def release_of(tmp_path):
    numbers = itertools.count()

    def read(ontology, *rows):
        path = tmp_path / f"{next(numbers)}.gaf"
        path.write_text("".join(rows))
        return go.read_release(path, ontology)

    return read


@pytest.fixture
def pairs():
    """A gene-by-term matrix as a set of pairs of ids."""

    def named(release, matrix):
        genes, terms = matrix.nonzero()
        return set(zip(release.ids.gather(genes), release.ontology.ids.gather(terms), strict=True))

    return named
