import subprocess
import sys
import time
from dataclasses import dataclass

import jax
import numpy as np
import pytest
import scipy.sparse

from leads_jax.errors import InputError
from leads_jax.workflows.checkpoint import Checkpoint


@dataclass(frozen=True)
class Settings:
    rate: float = 0.1


def inputs(**changes):
    matrix = scipy.sparse.csr_array(np.eye(3))
    return {"data": (np.arange(5000), matrix), "settings": Settings(), "seed": 0} | changes


def state(seed=0, history=()):
    return {"key": jax.random.key(seed), "round": seed, "rest": (np.array(history, float), None)}


@pytest.fixture
def path(tmp_path):
    checkpoint = Checkpoint(tmp_path / "run", every=0)
    checkpoint.restore(state(), inputs())
    checkpoint.save(state(7, [1.5, 2.5]))
    return tmp_path / "run"


def test_keys_numbers_and_grown_arrays_come_back(path):
    restored = Checkpoint(path).restore(state(), inputs())
    assert restored["key"] == jax.random.key(7)
    assert (restored["round"], type(restored["round"])) == (7, int)
    assert restored["rest"][0].tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"settings": Settings(0.2)},
        {"data": (np.arange(5000) * (np.arange(5000) != 2500), inputs()["data"][1])},
        {"data": (np.arange(5000), scipy.sparse.csr_array(np.eye(3)[::-1]))},
    ],
)
def test_another_run_is_refused_by_name_and_left_alone(path, change):
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"differs in its {next(iter(change))};"):
        Checkpoint(path).restore(state(), inputs(**change))
    assert path.read_bytes() == before


def test_a_damaged_file_or_another_structure_is_refused(path):
    with pytest.raises(InputError, match="differs in its state"):
        Checkpoint(path).restore([np.zeros(2)], inputs())
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match="damaged"):
        Checkpoint(path).restore(state(), inputs())


def test_saving_waits_for_its_interval(tmp_path):
    checkpoint, start = Checkpoint(tmp_path / "run", every=3600), state()
    assert checkpoint.restore(start, inputs()) is start
    checkpoint.save(start)
    assert not list(tmp_path.iterdir())


def test_training_resumes_after_a_kill_to_the_same_bytes(tmp_path, command):
    rows = [f"e{i}\tplus{k}\te{i + k}\n" for i in range(100) for k in (1, 2, 3)]
    (tmp_path / "train.tsv").write_text("".join(row for i, row in enumerate(rows) if i % 10 != 4))
    (tmp_path / "valid.tsv").write_text("".join(rows[4::10]))
    train = ["kg", "train", "--train", tmp_path / "train.tsv", "--valid", tmp_path / "valid.tsv"]
    train += ["--dim=8", "--negatives=16", "--epochs=300", "--validate-every=2", "--patience=999"]
    run, resumed, straight = (tmp_path / name for name in ("run", "resumed", "straight"))
    saved = [*train, "--checkpoint", run, "--out", resumed]

    with subprocess.Popen([sys.executable, "-m", "leads_jax", *saved, "--checkpoint-every=0"]) as p:
        while not run.exists() and p.poll() is None:
            time.sleep(0.005)
        time.sleep(0.05)
        p.kill()
    assert not resumed.exists()

    status, _, messages = command(*saved)
    assert (status, "resuming" in messages) == (0, True)
    assert command(*train, "--out", straight)[0] == 0
    assert resumed.read_bytes() == straight.read_bytes()
    status, _, messages = command(*saved, "--seed=1")
    assert (status, "another run" in messages) == (1, True)
