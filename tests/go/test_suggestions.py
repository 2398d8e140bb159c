import polars as pl
import pytest

from leads_jax import go
from leads_jax.errors import InputError
from leads_jax.go.settings import METHOD_NAMES
from tests.go.test_ontology import CHAIN, C, D, E
from tests.go.world import gaf_row, term


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_nothing_implied_ruled_out_or_barred_is_offered(trained, earlier, pairs, method):
    ontology = earlier.ontology
    barred = {term(aspect, branch) for aspect in range(3) for branch in (0, 1)}
    terms = set(ontology.ids.gather(earlier.vocabulary)) - barred
    closed = pairs(earlier, earlier.implied) | pairs(earlier, earlier.ruled_out)
    found = go.suggest(trained(method), top=100, reasons=False).select("gene", "term").rows()
    assert earlier.ruled_out.nnz
    assert sorted(found) == sorted({(gene, id) for gene in earlier.ids for id in terms} - closed)


def test_top_counts_per_gene_and_aspect(trained, earlier):
    found = go.suggest(trained("ranker"), top=2)
    assert found.columns[:3] == ["gene", "term", "score"]
    assert found.group_by("gene", "aspect").len()["len"].to_list() == [2] * 3 * len(earlier.genes)
    assert found["confidence"].is_between(0, 1).all()
    assert go.suggest(trained("ease"), "g000")["confidence"].count() == 0


@pytest.mark.parametrize("method", ["ranker", "ease", "transe"])
def test_by_gene_by_term_and_overall_give_the_same_scores(trained, method):
    model = trained(method)
    every = go.suggest(model, top=100, reasons=False).sort("score", descending=True)
    gene, id, name = every.select("gene", "term", "name").row(0)
    for found, expected in (
        (go.suggest(model, best=7), every.head(7)),
        (go.suggest(model, terms=name.upper(), top=5), every.filter(term=id).head(5)),
        (go.suggest(model, gene, top=100), every.filter(gene=gene)),
    ):
        assert sorted(found["score"]) == pytest.approx(sorted(expected["score"]), rel=1e-3)


def test_genes_by_id_or_symbol_and_unknown_ones_are_named(trained, caplog):
    found = go.suggest(trained("ease"), ["g000", "DB:g001", "fam2-2", "FAM0-0", "what"], top=1)
    assert found["gene"].unique(maintain_order=True).to_list() == ["g000", "g001", "g002"]
    assert "1 unknown genes left out (what)" in caplog.text
    with pytest.raises(InputError, match=r"no gene has the id or symbol what.*--annotations"):
        go.suggest(trained("ease"), "what")


@pytest.mark.parametrize(
    ("name", "message"), [("GO:9999999", "not the id or name"), (term(0, 1), "not for annotation")]
)
def test_terms_that_cannot_be_asked_for(trained, name, message):
    with pytest.raises(InputError, match=message):
        go.suggest(trained("ease"), terms=name)


def test_reasons_on_a_worked_example(ontology_of, release_of):
    rows = [("a", E), ("a", D), ("b", E), ("b", D), ("c", E), ("c", C), ("d", C), ("e", C)]
    release = release_of(ontology_of(*CHAIN), *(gaf_row(*row) for row in rows))
    found = go.suggest(go.train(release, go.Settings("ease")), "c").row(0, named=True)
    assert (found["term"], found["symbol"], found["name"]) == (D, "C", f"term {D}")
    assert found["known_terms"] == f"term {C} (more general); term {E} (2 of its 3 genes)"
    assert found["similar_genes"] == "A, B"


def test_similar_genes_do_have_the_term(trained, earlier, pairs):
    ids = dict(earlier.genes.select("symbol", "gene").rows())
    direct = pairs(earlier, earlier.direct)
    found = go.suggest(trained("ranker"), best=50).filter(pl.col("similar_genes").is_not_null())
    assert len(found) == 50
    for id, symbols in found.select("term", "similar_genes").rows():
        assert all((ids[symbol], id) in direct for symbol in symbols.split(", "))
