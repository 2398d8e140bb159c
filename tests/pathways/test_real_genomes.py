import json
import subprocess
import sys

import polars as pl
import pytest

from leads_jax import pathways
from leads_jax.cli.main import main


def train(shared, path, *flags):
    folder = shared / "data/pathway/bacteria"
    tables = ["--ec", folder / "train_ec.tsv.gz", "--labels", folder / "train_pathways.tsv.gz"]
    assert main(["pathways", "train", *map(str, [*tables, *flags, "--out", path])]) == 0
    return path


def score(command, shared, model, name, out):
    folder = shared / "data/pathway/bacteria"
    assert (
        command("pathways", "predict", folder / f"{name}.tsv.gz", "--model", model, "--out", out)[0]
        == 0
    )
    files = [folder / "test_pathways.tsv.gz", out, folder / "train_pathways.tsv.gz"]
    return json.loads(
        subprocess.check_output([sys.executable, shared / "tools/score_pathways.py", *files])
    )


def test_the_paper_preset_and_our_own_scores(command, shared, tmp_path):
    model = train(shared, tmp_path / "model", "--preset", "paper", "--acq", "vr")
    outside = score(command, shared, model, "test_ec", tmp_path / "calls.tsv")
    assert outside["f1"] > 0.92
    truth = shared / "data/pathway/bacteria/test_pathways.tsv.gz"
    out = command("pathways", "evaluate", "--truth", truth, "--calls", tmp_path / "calls.tsv")[1]
    ours = pl.read_csv(out.encode(), separator="\t").select("f1", "macro_f1", "hamming").row(0)
    assert ours == pytest.approx([outside[name] for name in ("f1", "macro", "hamming")], abs=1.1e-4)


def test_the_default_on_whole_and_half_genomes_and_on_real_files(command, shared, tmp_path):
    definitions = shared / "data/downloads/gapseq_meta_pwy.tbl"
    model = train(shared, tmp_path / "model", "--definitions", definitions)
    whole = score(command, shared, model, "test_ec", tmp_path / "calls.tsv")
    assert pathways.load(model).numbering.transfers["1.9.3.1"] == "7.1.1.9"
    assert whole["f1"] > 0.943
    assert whole["macro"] > 0.745
    assert score(command, shared, model, "test_ec_complete50", tmp_path / "calls.tsv")["f1"] > 0.89

    def calls(name):
        enzymes = pathways.read_enzymes(shared / "data/formats" / name)
        return pathways.predict(pathways.load(model), enzymes).calls

    assert calls("prokka/lactiplanti.gff").equals(calls("prokka/lactiplanti.tsv"))
    curated = pathways.read_enzymes(shared / "data/pathway/curated/ec.tsv")
    samples = pathways.predict(pathways.load(model), curated).samples
    assert samples.filter("unfamiliar")["sample"].to_list() == ["YeastCyc", "AraCyc"]
    fragment = calls("genbank/tca_cycle_ecoli.gbk")
    assert set(fragment["source"]) == {"definition"}
    assert "PWY-5084" in fragment.filter("present")["pathway"]
    assert fragment.height < 8
