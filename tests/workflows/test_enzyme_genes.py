import pytest

from leads_jax import go
from leads_jax.errors import InputError
from leads_jax.workflows.enzyme_genes import candidate_genes, gene_enzymes, read_gaf_genome
from tests.go.world import MODEL, gaf_row, obo, stanza, write_world

ONTOLOGY = obo(
    stanza("GO:1", "xref: EC:1.1.1.-"),
    stanza("GO:2", "is_a: GO:1", "xref: EC:1.1.1.1", "xref: EC:1.1..1"),
    stanza("GO:3", "is_a: GO:2"),
    stanza("GO:4", "is_obsolete: true", "xref: EC:4.4.4.4"),
    stanza("GO:5", "is_a: GO:1", "xref: EC:5.1.1.1"),
)


def test_a_gaf_is_a_genome_whose_full_ecs_follow_the_true_path_rule(tmp_path):
    rows = [("a", "GO:3"), ("b", "GO:2"), ("b", "GO:3"), ("c", "GO:1"), ("d", "GO:4")]
    gaf, ontology = tmp_path / "yeast.1.gaf", tmp_path / "go.obo"
    gaf.write_text(
        "".join(gaf_row(*row) for row in rows) + gaf_row("e", "GO:5", qualifier="NOT|enables")
    )
    ontology.write_text(ONTOLOGY)
    counts, _, genes = read_gaf_genome(gaf, ontology)
    assert counts.samples == ["yeast.1"]
    assert (counts.columns, counts.values.toarray().tolist()) == (["1.1.1.-", "1.1.1.1"], [[1, 2]])
    assert genes["gene"].to_list() == ["c", "a", "b"]
    ontology.write_text(obo(stanza("GO:1")))
    with pytest.raises(InputError, match="no EC cross-references"):
        read_gaf_genome(gaf, ontology)


def test_the_genes_that_later_gain_an_enzyme_are_among_its_candidates(tmp_path):
    model = go.load(MODEL)
    before = gene_enzymes(model.release)
    after = gene_enzymes(go.read_release(write_world(tmp_path).later, model.release.ontology))
    gained = after.join(before, ["gene", "ec"], "anti")
    found = candidate_genes(model, [*gained["ec"], "7.7.7.7"], 10)
    assert found.columns == ["ec", "gene", "symbol", "score"]
    assert found["ec"].value_counts()["count"].to_list() == [10] * gained["ec"].n_unique()
    assert found.join(before, ["gene", "ec"]).is_empty()
    assert len(gained.join(found, ["gene", "ec"])) > 0.6 * len(gained)
    assert candidate_genes(model, []).is_empty()
