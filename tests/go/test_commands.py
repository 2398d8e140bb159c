import io
import json

import polars as pl
import pytest

from experiments import go as paper_study
from experiments import go_methods
from leads_jax.cli import go as cli
from leads_jax.formats.model_file import load_model, save_model
from leads_jax.go.settings import METHOD_NAMES
from tests.go.world import MODEL, gaf_row, term


def table(text):
    return pl.read_csv(io.StringIO(text), separator="\t")


def test_train_predict_and_evaluate(world, tmp_path, command):
    model, genes = tmp_path / "model", tmp_path / "genes.txt"
    data = ["--ontology", world.ontology, "--annotations", world.earlier]
    status, _, messages = command("go", "train", *data, "--method=ease", "--out", model)
    assert (status, "rows on 240 genes" in messages) == (0, True)
    genes.write_text("symbol\r\nFAM1-1\r\n")
    found = table(command("go", "predict", "--model", model, "--genes", genes, "--top=2")[1])
    assert found.columns[:6] == ["gene", "term", "score", "symbol", "name", "aspect"]
    assert found["gene"].to_list() == ["g001"] * 6
    for protocol, column in (("novel", "mrr"), ("paper", "hits@10"), ("cafa", "fmax")):
        asked = ["--model", model, "--later", world.later, "--protocol", protocol]
        assert table(command("go", "evaluate", *asked)[1])[column].min() > 0.5
    assert cli.METHODS == METHOD_NAMES


def test_a_gene_name_stays_text_in_a_spreadsheet(tmp_path, command):
    (tmp_path / "new.gaf").write_text(gaf_row("=1+1", term(0, 2, 2), symbol="@x"))
    asked = ["go", "predict", "--model", MODEL, "--annotations", tmp_path / "new.gaf"]
    assert table(command(*asked)[1]).select("gene", "symbol").row(0) == ("'=1+1", "'@x")
    assert "cannot hold the gene id" in command(*asked, "--format=cafa")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --annotations {earlier}", "give --ontology with --annotations"),
        ("train --ontology {earlier} --annotations {ontology}", "not an OBO ontology"),
        ("train --ontology {ontology} --annotations {ontology}", "not GO annotations"),
        ("train --dataset worm --epochs 3", "--epochs needs --method transe"),
        ("train --dataset worm --method transe --epochs -1", "epochs must be from 1"),
        ("train --dataset worm --method transe-tpr --tpr-weight nan", "weight must be above 0"),
        ("train --dataset worm --method ease --checkpoint {out}2", "no run to checkpoint"),
        ("train --dataset worm --evidence IDEA", "not an evidence code"),
        ("predict --model {earlier}", "not a model file"),
        ("predict --model {kg}", "a knowledge graph model, not a GO model"),
        ("predict --model {model} --top 0", "top must be 1 or more"),
        ("predict --model {model} --gene nobody", "no gene has the id or symbol nobody"),
        ("predict --model {model} --report {model}", "would overwrite an input"),
        ("evaluate --model {model} --later {later} --scenario 2.1", "only the paper protocol"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(world, tmp_path, command, arguments, message):
    names = {"model": MODEL, "kg": MODEL.with_name("kg_v1.safetensors"), "out": tmp_path / "out"}
    words = [word.format(**names, **world._asdict()) for word in arguments.split()]
    status, printed, messages = command("go", *words, "--out", tmp_path / "out")
    assert (status, printed, list(tmp_path.iterdir())) == (1, "", [])
    assert message in messages.splitlines()[-1]


@pytest.mark.parametrize("missing", ["table/rows", "indptr/ease"])
def test_a_model_that_lacks_a_part_is_refused(tmp_path, command, missing):
    file = load_model(MODEL)
    del file.arrays[missing]
    save_model(tmp_path / "model", "go", file.arrays, file.meta)
    status, _, messages = command("go", "predict", "--model", tmp_path / "model")
    assert (status, "not a GO model that this version can read" in messages) == (1, True)


def test_nothing_of_the_later_release_reaches_training(world, tmp_path):
    """Both studies read the two releases together; the models must not depend on the second."""
    other = tmp_path / "other.gaf"
    extra = (gaf_row(gene, term(0, 2, leaf)) for gene in ("g000", "new") for leaf in range(1, 7))
    other.write_text(world.later.read_text() + "".join(extra))
    results = []
    for number, later in enumerate((world.later, other)):
        flags = ["--pair", *map(str, (*world[:2], later)), f"--models={tmp_path}/{number}"]
        paper_study.main(
            [
                *flags,
                "--quick",
                "--epochs=2",
                "--scenario",
                "1",
                "2.2",
                f"--json={tmp_path}/paper.json",
            ]
        )
        checks = ["--check", *go_methods.CHECKS]
        go_methods.main([*flags, "--method", "ease", *checks * number])
        results.append(json.loads((tmp_path / "paper.json").read_text()))
    first, second = ({f.name: f.read_bytes() for f in (tmp_path / n).iterdir()} for n in "01")
    assert len(first) == 4
    assert first == second
    assert results[0] != results[1]
    assert [row["scenario"] for row in results[0][paper_study.PAPER]] == ["1", "2.2"]
