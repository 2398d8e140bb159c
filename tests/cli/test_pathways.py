import gzip
import json
import os
import subprocess
import sys

import polars as pl
import pytest

from leads_jax import go
from leads_jax.cli.main import main
from leads_jax.workflows.enzyme_genes import candidate_genes, gene_enzymes
from tests.go.world import MODEL, write_world


def read(path):
    return pl.read_csv(path, separator="\t")


def tables(toy):
    return ["--ec", toy / "ec.tsv", "--labels", toy / "labels.tsv"]


@pytest.fixture(scope="module")
def model(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.model"
    flags = [*tables(toy), "--definitions", toy / "definitions.tsv", "--out", path]
    assert main(["pathways", "train", *map(str, flags)]) == 0
    return path


def test_train_predict_evaluate_and_info(command, toy, model, tmp_path):
    outputs = {name: tmp_path / name for name in ("out", "report", "matrix", "samples", "methods")}
    flags = [part for name, path in outputs.items() for part in (f"--{name}", path)]
    status, out, _ = command(
        "pathways", "predict", toy / "ec.tsv", "--model", model, *flags, "--annotator", "dram"
    )
    assert (status, out) == (0, "")
    calls, samples = read(outputs["out"]), read(outputs["samples"])
    assert read(outputs["matrix"]).drop("sample").to_numpy().sum() == calls["present"].sum()
    assert samples["pathways"].sum() == calls["present"].sum()
    assert set(samples["annotator"]) == {"dram"}
    digest = json.loads(outputs["methods"].read_text())["model"]["sha256"]
    assert digest in outputs["report"].read_text("utf-8")
    assert f"sha256: {digest}" in command("info", model)[1]
    out = command("pathways", "evaluate", "--truth", toy / "labels.tsv", "--calls", outputs["out"])[
        1
    ]
    assert read(out.encode())["f1"].item() > 0.9


def test_a_table_saved_in_other_ways_gives_the_same_calls(command, toy, model, tmp_path):
    text = (toy / "ec.tsv").read_text()
    turned = read(text.encode()).transpose(
        include_header=True, header_name="EC", column_names="genome"
    )
    forms = {
        "excel.csv": ("My genomes\n\n" + text)
        .replace("\t", ";")
        .replace("\n", "\r\n")
        .encode("utf-16"),
        "turned.tsv.gz": gzip.compress(turned.write_csv(separator="\t").encode()),
    }
    expected = command("pathways", "predict", toy / "ec.tsv", "--model", model)[1]
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
        assert command("pathways", "predict", tmp_path / name, "--model", model)[1] == expected


def test_names_stay_text_and_completeness_is_matched_by_name(command, toy, model, tmp_path):
    header, row = (toy / "ec.tsv").read_text().splitlines()[:2]
    (tmp_path / "in.tsv").write_text(f"{header}\n=1+1{row[row.index(chr(9)) :]}\n")
    (tmp_path / "checkm.tsv").write_text(
        "Name\tCompleteness\tContamination\nx\t9\t0\n=1+1\t62\t0\n"
    )
    flags = ["--completeness", tmp_path / "checkm.tsv", "--samples", tmp_path / "samples.tsv"]
    out = command("pathways", "predict", tmp_path / "in.tsv", "--model", model, *flags)[1]
    assert set(read(out.encode())["sample"]) == {"'=1+1"}
    assert read(tmp_path / "samples.tsv")["completeness"].item() == 0.62


def test_select(command, toy):
    status, out, err = command("pathways", "select", *tables(toy), "--fraction", "0.25")
    chosen = read(out.encode())
    assert (status, chosen.columns, chosen.height) == (0, ["sample", "score"], 60)
    labels = read(toy / "labels.tsv")
    kept = labels.filter(pl.col("genome").is_in(chosen["sample"].implode()))
    assert kept.drop("genome").max().equals(labels.drop("genome").max()), err


def test_the_paper_preset_with_embeddings(command, toy, tmp_path):
    ecs = read(toy / "ec.tsv").columns[1:]
    (tmp_path / "vectors").write_text(
        "".join(f"{ec} {at % 3} {at % 5}\n" for at, ec in enumerate(ecs))
    )
    flags = ["--preset", "paper", "--acq", "npsp", "--embeddings", tmp_path / "vectors"]
    flags += ["--vote", "weighted"]
    assert command("pathways", "train", *tables(toy), *flags, "--out", tmp_path / "m")[0] == 0
    info = command("info", tmp_path / "m")[1]
    assert all(fact in info for fact in ("acquisition: npsp", "l21: 10", "embedding dimensions: 2"))
    assert (
        "SIMULATED-PWY"
        in command("pathways", "predict", toy / "ec.tsv", "--model", tmp_path / "m")[1]
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--fraction", "30"], "fraction must be"),
        (["--acq", "best"], "acquisition must be"),
        (["--learning-rate", "nan"], "learning_rate must be"),
        (["--learning-rate", "1e9"], "diverged"),
        (["--seed", "-1"], "seed"),
        (["--dataset", "simulated"], "either"),
        (["--method", "minpath"], "needs definitions"),
    ],
)
def test_bad_settings_get_one_line_and_leave_nothing(command, toy, tmp_path, flags, cause):
    status, out, err = command("pathways", "train", *tables(toy), *flags, "--out", tmp_path / "m")
    assert (status, out, list(tmp_path.iterdir())) == (1, "", [])
    assert cause in err.splitlines()[-1]


def test_bad_files_get_one_line_and_leave_nothing(command, toy, model, tmp_path):
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-9])
    (tmp_path / "short.tsv").write_text(
        "".join((toy / "labels.tsv").read_text().splitlines(True)[:-1])
    )
    (tmp_path / "odd.txt").write_text("6.6.6.6\n")
    jobs = {
        "damaged": ["predict", toy / "ec.tsv", "--model", tmp_path / "cut"],
        "genome-000239": ["train", "--ec", toy / "ec.tsv", "--labels", tmp_path / "short.tsv"],
        "the model knows: odd": ["predict", tmp_path / "odd.txt", "--model", model],
        "threshold": ["predict", toy / "ec.tsv", "--model", model, "--threshold", "50"],
    }
    for cause, job in jobs.items():
        status, _, err = command("pathways", *job, "--out", tmp_path / "out")
        assert status == 1
        assert cause in err.splitlines()[-1]
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_and_a_closed_pipe_end_cleanly(command, toy, model):
    job = ["pathways", "predict", str(toy / "ec.tsv"), "--model", str(model), "--all"]
    status, _, err = command(*job, "--out", "/dev/full")
    assert status == 1
    assert "No space" in err
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-u", "-m", "leads_jax", *job], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 141


def test_help_does_not_import_jax():
    script = "import sys; from leads_jax.cli import main; main.build_parser(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"jax", "polars", "numpy"} & set(modules)


def test_a_gaf_is_a_genome_and_a_go_model_names_genes_for_its_missing_enzymes(command, tmp_path):
    world, model = write_world(tmp_path), go.load(MODEL)
    had = gene_enzymes(model.release)
    first, second = had["ec"].unique().sort()[:2]
    # With the genes of its second enzyme left out, the genome lacks that enzyme.
    dropped = set(had.filter(ec=second)["gene"])
    lines = world.earlier.read_text().splitlines(True)
    kept = (line for line in lines if not dropped & set(line.split("\t")))
    (tmp_path / "genome.gaf").write_text("".join(kept))
    (tmp_path / "map.tsv").write_text(f"pathway\tec\nP\t{first}\nP\t{second}\n")
    train = ["--definitions", tmp_path / "map.tsv", "--method", "rule", "--out", tmp_path / "p"]
    assert command("pathways", "train", *train)[0] == 0
    flags = ["--model", tmp_path / "p", "--ontology", world.ontology, "--go-model", MODEL, "--all"]
    status, out, err = command("pathways", "predict", tmp_path / "genome.gaf", *flags)
    assert status == 0, err
    call = read(out.encode()).row(0, named=True)
    assert (call["sample"], call["ecs_found"], call["ecs_missing"]) == ("genome", first, second)
    symbols = candidate_genes(model, [second])["symbol"]
    assert call["candidate_genes"] == f"{second}:{'/'.join(symbols)}"
