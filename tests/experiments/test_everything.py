import re
import shlex
from pathlib import Path

from experiments.benchmarks.everything import functions
from experiments.benchmarks.everything.commands import COMMANDS
from leads_jax.cli.main import build_parser

# These only set something up, wrap a job that is timed, or need a download.
UNTIMED = {
    *("settings_for", "proximal", "row_adagrad", "row_sgd", "device_mesh", "predict_blocks"),
    *("default_model", "load_paprica"),
}


def test_every_public_function_is_timed():
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    timed = {part for name in functions.JOBS for part in name.split(".")}
    for module, names in re.findall(r"(?m)^\| `leads_jax\.(\S+)` \|([^|]*)", page):
        for name in set(re.findall(r"`([a-z]\w+)`", names)) - UNTIMED - {"checkpoint"}:
            assert name in timed, f"{module}.{name}"


def test_the_timed_commands_parse():
    for words in map(shlex.split, COMMANDS.values()):
        if words[0] == "leads_jax" and "--help" not in words:
            assert callable(build_parser().parse_args(words[1:]).run)


def test_a_function_is_timed_on_the_files_that_it_names(tmp_path):
    (tmp_path / "completeness.tsv").write_text("".join(f"g{n}\t0.5\n" for n in range(20)))
    assert functions.files("acquisition.entropy") == "completeness.tsv"
    cold, warm = functions.measure("acquisition.entropy", tmp_path, 2)
    assert min(cold, warm) > 0
