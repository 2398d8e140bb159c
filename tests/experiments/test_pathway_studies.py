import importlib
import json

import pytest

from experiments import STUDIES, pathway, study


def data(toy):
    files = {"--ec": "ec.tsv", "--labels": "labels.tsv", "--definitions": "definitions.tsv"}
    return [part for flag, name in files.items() for part in (flag, str(toy / name))]


def test_the_experiment_has_both_controls(toy, tmp_path, capsys):
    flags = ["--acq=vr", "--seeds=2", "--l21=1", f"--json={tmp_path / 'r.json'}"]
    assert pathway.main([*data(toy), *flags]) == 0
    runs = json.loads((tmp_path / "r.json").read_text())["runs"]
    assert [run["acquisition"] for run in runs[::2]] == ["vr", "random", "full"]
    assert min(run["f1"] for run in runs) > 0.7
    assert "hamming" in capsys.readouterr().out


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_writes_its_results_and_resumes(name, toy, tmp_path, capsys):
    module = importlib.import_module(f"experiments.{name}")
    (tmp_path / "vectors").write_text("1.80.1.1 1 2\n2.80.1.1 3 1\n3.80.1.1 0 1\n")
    extra = {
        "ensemble_size": ["--members", "1", "3"],
        "embeddings": ["--embeddings", str(tmp_path / "vectors")],
    }
    flags = [*data(toy), "--seeds=1", f"--out={tmp_path}", *extra.get(name, [])]

    def run():
        assert study.main(name, "", module.body, getattr(module, "flags", None), flags) == 0
        return json.loads((tmp_path / f"{name}.json").read_text()), capsys.readouterr().err.count(
            "running"
        )

    first, _ = run()
    assert len(first["summary"]) > 1
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    cut = first | {"runs": dict(list(first["runs"].items())[:-1])}
    (tmp_path / f"{name}.json").write_text(json.dumps(cut))
    second, repeated = run()
    assert (repeated, list(second["runs"])) == (1, list(first["runs"]))
