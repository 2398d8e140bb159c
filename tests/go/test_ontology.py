import logging

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from leads_jax import go
from leads_jax.errors import InputError
from leads_jax.formats.obo import Obo
from leads_jax.go import ontology as module
from tests.go.world import gaf_row, stanza

A, B, C, D, E = (f"GO:000000{n}" for n in range(1, 6))
CHAIN = (
    stanza(A),
    stanza(B, f"is_a: {A}", "subset: gocheck_do_not_annotate"),
    stanza(C, f"relationship: part_of {B}", "alt_id: GO:0000030"),
    stanza(D, f"is_a: {C}"),
    stanza(E, f"is_a: {A}"),
    stanza("GO:0000040", "is_obsolete: true", f"replaced_by: {D}"),
    stanza("GO:0000050", "is_obsolete: true", f"consider: {E}"),
)


def random_ontology(random, size):
    """An acyclic graph whose numbering says nothing of its order, with each term's parents."""
    order = random.permutation(size).tolist()
    parents = {t: {p for p in order[:i] if random.random() < 0.25} for i, t in enumerate(order)}
    ids = [f"GO:{t:07}" for t in range(size)]
    links = [(ids[t], "is_a", ids[p]) for t in parents for p in parents[t]]

    def table(rows, *names):
        return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")

    terms = table([(id, id, "x") for id in ids], "term", "name", "namespace")
    tables = table(links, "child", "relation", "parent"), table([], "id", "term"), table([], "ec")
    return go.Ontology(Obo(terms, *tables, "random", "")), parents


def climb(parents, terms, steps):
    return climb(parents, terms.union(*map(parents.get, terms)), steps - 1) if steps else terms


@given(st.integers(0, 10**6), st.integers(1, 14))
def test_the_true_path_rule_agrees_with_a_walk_over_sets(seed, size):
    random = np.random.default_rng(seed)
    ontology, parents = random_ontology(random, size)
    scores = (random.random((4, size)) * (random.random((4, size)) < 0.3)).astype(np.float32)
    held = csr_array((scores > 0).astype(np.float32))
    lineage = {t: climb(parents, {t}, size) for t in parents}
    below = [[t for t in parents if above in lineage[t]] for above in range(size)]
    for gene, row in enumerate(scores):
        terms = set(np.flatnonzero(row).tolist())
        for depth in (1, 2, None):
            found = ontology.upward(held, depth)[[gene]].nonzero()[1]
            assert set(found) == climb(parents, terms, depth or size)
        ruled_out = ontology.downward(held)[[gene]].nonzero()[1]
        assert set(ruled_out) == {t for t in parents if lineage[t] & terms}
        raised = ontology.consistent(csr_array(scores)).toarray()[gene]
        assert raised.tolist() == [row[under].max() for under in below]
    closed = ontology.upward(held)
    assert (ontology.upward(closed) != closed).nnz == 0


def test_roots_and_barred_terms_are_not_offered(ontology_of):
    assert ontology_of(*CHAIN).offered.tolist() == [False, False, True, True, True]


def test_a_cycle_is_named(ontology_of):
    with pytest.raises(InputError, match=f"cycle through {B}, {C}$"):
        ontology_of(stanza(A), stanza(B, f"is_a: {A}", f"is_a: {C}"), stanza(C, f"is_a: {B}"))
    with pytest.raises(InputError, match=f"cycle through {A}$"):
        ontology_of(stanza(A, f"is_a: {A}"))


def test_limits_on_depth_and_on_ancestors(ontology_of, monkeypatch):
    chain = [stanza("GO:0"), *(stanza(f"GO:{n + 1}", f"is_a: GO:{n}") for n in range(65))]
    with pytest.raises(InputError, match="GO:65 lies more than 64 links below a root"):
        ontology_of(*chain)
    assert ontology_of(*chain[:-1]).lineage.nnz == 65 * 66 // 2
    monkeypatch.setattr(module, "MAX_ANCESTOR_PAIRS", 1000)
    with pytest.raises(InputError, match="over 1,000 pairs"):
        _ = ontology_of(*chain[:-1]).lineage


def test_what_becomes_of_each_row_is_counted(ontology_of, release_of, pairs, caplog):
    caplog.set_level(logging.INFO)
    release = release_of(
        ontology_of(*CHAIN),
        gaf_row("alt", "GO:0000030"),
        gaf_row("replaced", "GO:0000040"),
        gaf_row("considered", "GO:0000050"),
        gaf_row("nothing", A, "ND"),
        gaf_row("newer", "GO:0009999", date="20230506"),
        gaf_row("both", C, qualifier="NOT"),
        gaf_row("both", C),
        gaf_row("negative", B, qualifier="NOT|enables"),
    )
    assert pairs(release, release.direct) == {("alt", C), ("replaced", D), ("both", C)}
    negative = {("negative", id) for id in (B, C, D)}
    assert pairs(release, release.ruled_out) == {("both", C), ("both", D)} | negative
    assert (
        "8 rows on 7 genes, 2 are NOT, 2 moved to a live term, 1 left out as ND, "
        "1 left out as obsolete"
    ) in caplog.text
    assert "1 rows left out, as the ontology lacks their 1 terms, such as GO:0009999" in caplog.text
    assert "are of 2023-05-06" in caplog.text
    assert "is of 2020-01-01" in caplog.text


def test_a_release_with_nothing_usable_is_refused(ontology_of, release_of):
    with pytest.raises(InputError, match="the ontology has none of its terms"):
        release_of(ontology_of(*CHAIN), gaf_row("g", "GO:0009999"))
    with pytest.raises(InputError, match="every row is ND"):
        release_of(ontology_of(*CHAIN), gaf_row("g", A, "ND"))


def test_a_symbol_is_not_a_key(ontology_of, release_of):
    rows = gaf_row("g1", C, symbol="same"), gaf_row("g2", E, symbol="same")
    assert release_of(ontology_of(*CHAIN), *rows).ids.to_list() == ["g1", "g2"]


def test_an_empty_id_line_adds_no_term(ontology_of):
    ontology = ontology_of(stanza(A), stanza(B, "id: ", f"is_a: {A}"))
    assert ontology.ids.to_list() == [A, B]
    assert ontology.levels.tolist() == [0, 1]
