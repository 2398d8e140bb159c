import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from leads_jax import go
from leads_jax.datasets import worm
from leads_jax.errors import InputError
from leads_jax.formats.text import read_text
from leads_jax.go import cafa, protocols
from leads_jax.go.splits import novel_annotations
from tests.go.test_ontology import CHAIN, C, D, E
from tests.go.world import gaf_row


class Fixed(go.Model):
    """Gives the scores of a gene-by-term matrix."""

    def scorer(self, query, terms, depth):
        scores = self.parameters["scores"][self.release.positions(query.ids)][:, terms]
        return lambda genes: scores[genes].astype(np.float32)


@given(seed=st.integers(0, 10**6), levels=st.sampled_from([1, 2, 5, 10**6]))
def test_novel_ranks_agree_with_counting_one_by_one(earlier, later, seed, levels):
    scores = np.random.default_rng(seed).integers(levels, size=earlier.direct.shape)
    ontology = earlier.ontology
    listed = (earlier.implied.sum(axis=0) > 0) & ontology.offered
    listed = listed & ((earlier.implied + earlier.ruled_out).toarray() == 0)
    rivals, places = listed & (later.implied.toarray() == 0), []
    for gene, term in zip(*novel_annotations(earlier, later).nonzero(), strict=True):
        others = scores[gene, rivals[gene] & (ontology.aspects == ontology.aspects[term])]
        better, equal = (others > scores[gene, term]).sum(), (others == scores[gene, term]).sum()
        places.append(better + 1.0 + np.arange(equal + 1) if listed[gene, term] else [np.inf])
    found = protocols.novel(Fixed(earlier, go.Settings("ease"), {"scores": scores}), later)["all"]
    assert found["n"] == len(places)
    assert found["mrr"] == pytest.approx(np.mean([np.mean(np.reciprocal(p)) for p in places]))
    assert found["hits@10"] == pytest.approx(np.mean([np.mean(np.less(p, 11)) for p in places]))


def with_entities(model, value):
    entities = np.full_like(model.parameters["entities"], value)
    return replace(model, parameters=model.parameters | {"entities": entities})


def test_equal_scores_rank_at_chance_under_the_paper_protocol(trained, later):
    found = go.evaluate(with_entities(trained("transe"), 0), later, "paper").row(0, named=True)
    assert found["hits@10"] == pytest.approx(10 / 101)
    assert found["mrr"] == pytest.approx(np.mean(1 / np.arange(1, 102)))


@pytest.mark.parametrize("protocol", ["novel", "paper", "cafa"])
def test_nan_is_an_error(trained, later, protocol):
    with pytest.raises(InputError, match="NaN"):
        go.evaluate(with_entities(trained("transe"), np.nan), later, protocol)


def test_the_paper_protocol_reports_the_triples_that_tpr_did_not_train_on(trained, later):
    found = {
        method: protocols.paper(trained(method), later, "2.1")
        for method in ("transe", "transe-tpr", "ease")
    }
    assert found["transe-tpr"]["all"]["hits@10"] > max(0.8, found["transe"]["all"]["hits@10"])
    assert found["ease"]["untrained"]["hits@10"] > 0.5
    assert found["ease"]["untrained"]["n"] < found["ease"]["all"]["n"] / 2


def test_scoring_on_chosen_evidence(trained, later):
    both = go.evaluate(trained("ease"), later)
    chosen = go.evaluate(trained("ease"), later, evidence=("IDA", "IMP"))
    assert chosen.row(0)[1:] == pytest.approx(both.row(1)[1:])
    assert chosen["n"][0] < both["n"][0]


def test_the_same_release_twice_is_refused(trained, earlier):
    with pytest.raises(InputError, match="is this a later release"):
        go.evaluate(trained("ease"), earlier)


def test_cafa_metrics_on_a_worked_example(ontology_of, release_of):
    ontology = ontology_of(*CHAIN)
    known = release_of(ontology, gaf_row("x", E), gaf_row("y", C), gaf_row("z", D))
    later = release_of(ontology, gaf_row("x", C), gaf_row("y", D))
    # Of three genes and a made-up fourth: 3 of 4 have B, 3 of 3 C, 2 of 3 D, and 2 of 4 E.
    bits = cafa.information_accretion(known)
    np.testing.assert_allclose(bits, np.log2([1, 4 / 3, 1, 3 / 2, 2]))
    # True: B and C for x, D for y. At 0.21 to 0.5, x gets B, C and D; y gets D.
    scores = csr_array(np.array([[0, 800, 500, 500, 0], [0, 0, 0, 500, 200], [0, 0, 0, 0, 900]]))
    found = cafa.metrics(known, cafa.truth(known, later), scores)["biological_process"]
    precision, weighted = (2 / 3 + 1) / 2, (bits[1] / (bits[1] + bits[3]) + 1) / 2
    assert found == pytest.approx(
        {
            "n": 2,
            "fmax": 2 * precision / (precision + 1),
            "threshold": 0.21,
            "weighted_fmax": 2 * weighted / (weighted + 1),
            "smin": bits[3] / 2,
        }
    )
    assert weighted < precision


def test_a_submission_is_consistent_and_scores_as_its_model(
    trained, earlier, later, tmp_path, command
):
    model, path = trained("ranker"), tmp_path / "cafa.tsv"
    model.save(tmp_path / "model")
    asked = ["--model", tmp_path / "model", "--format=cafa", "--top=100", "--out", path]
    assert command("go", "predict", *asked)[0] == 0
    rows = pl.read_csv(path, separator="\t", has_header=False, new_columns=["g", "t", "s"])
    assert rows["s"].is_between(0, 1, "right").all()
    scores = earlier.implied.toarray() + (earlier.ontology.levels == 0)
    cells = earlier.positions(rows["g"]), earlier.ontology.index(rows["t"]).to_numpy()
    assert not scores[cells].any()
    scores[cells] = rows["s"]
    children, parents = earlier.ontology.parents.nonzero()
    assert (scores[:, children] <= scores[:, parents]).all()
    from_file = go.evaluate(trained("frequency"), later, "cafa", predictions=path)
    assert from_file.equals(go.evaluate(model, later, "cafa"))


def test_real_figures_agree_with_the_independent_scorer(shared, tmp_path):
    paths = [tmp_path / name for name in ("go.obo", "earlier.gaf", "later.gaf", "found.tsv")]
    for path, packed in zip(paths, (worm.ONTOLOGY, worm.EARLIER, worm.LATER), strict=False):
        path.write_text(read_text(packed), "utf-8")
    ontology = go.read_ontology(paths[0])
    earlier, later = (go.read_release(path, ontology) for path in paths[1:3])
    earlier = earlier.of_genes(earlier.ids[::8])
    kept = set(earlier.ids)
    lines = paths[1].read_text("utf-8").splitlines(keepends=True)
    paths[1].write_text("".join(x for x in lines if x[0] != "!" and x.split("\t")[1] in kept))
    model = go.train(earlier, go.Settings("neighbours"))
    go.suggest(model, top=100, reasons=False).write_csv(paths[3], separator="\t")
    done = subprocess.run(
        [sys.executable, shared / "tools/score_go.py", *paths], capture_output=True, check=True
    )
    for row in go.evaluate(model, later).iter_rows(named=True):
        ours = {"n": row["n"], "mrr": row["mrr"], "hits10": row["hits@10"]}
        assert ours == pytest.approx(json.loads(done.stdout)[row["annotations"]], abs=1e-4)
