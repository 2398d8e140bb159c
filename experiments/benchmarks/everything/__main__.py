"""Time the functions, commands and experiments, cold and warm, on three sizes of made-up input.

A cold command starts with an empty compilation cache, and a warm one repeats it. A cold function
is the first call in a new process, and a warm one is the second.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from experiments.benchmarks.everything.commands import COMMANDS, MAKERS
from experiments.benchmarks.process import Cost, timed
from leads_jax.cli.runtime import Parser, run

# All the work is in child processes: on Linux, their peak memory starts from this one's.
_PYTHON = (sys.executable, "-m")
SIZES = {"tiny": 0.01, "usual": 1, "large": 10}


def command(name: str, folder: Path, repeats: int) -> list[Cost]:
    make(folder, COMMANDS[name], but=name)
    with tempfile.TemporaryDirectory() as cache:
        costs = []
        for number in range(repeats):
            words = shlex.split(COMMANDS[name])
            words = [word.format(folder, fresh=f"{cache}/{number}") for word in words]
            costs.append(timed([*_PYTHON, *words], {"LEADS_JAX_CACHE": cache}))
    return costs


def function(name: str, needs: str, folder: Path, repeats: int) -> list[Cost]:
    make(folder, needs)
    peak = timed([*_PYTHON, f"{__package__}.functions", name, folder, repeats]).gigabytes
    return [Cost(seconds, peak) for seconds in json.loads((folder / "seconds.json").read_text())]


def make(folder: Path, text: str, but: str = "") -> None:
    """Run the commands that write the missing files which `text` names."""
    for file, maker in MAKERS.items():
        if file in text and maker != but and not (folder / file).exists():
            command(maker, folder, 1)


def main(args: argparse.Namespace) -> None:
    listed = subprocess.check_output([*_PYTHON, f"{__package__}.functions"], text=True)
    functions, repeats = json.loads(listed), 1 if args.cold else 2
    print("job", "size", "peak_gb", "cold_s", "warm_s", sep="\t")
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (args.keep or Path(scratch)) / size
            timed([*_PYTHON, f"{__package__}.inputs", folder, SIZES[size]])
            for name in filter(re.compile(args.only).search, [*COMMANDS, *functions]):
                if name in COMMANDS:
                    costs = command(name, folder, repeats)
                else:
                    costs = function(name, functions[name], folder, repeats)
                times = (f"{cost.seconds:.3f}" for cost in costs)
                peak = max(cost.gigabytes for cost in costs)
                print(name, size, f"{peak:.2f}", *times, sep="\t", flush=True)


if __name__ == "__main__":
    parser = Parser(prog="python -m experiments.benchmarks.everything", description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", default="", metavar="REGEX", help="the names of the jobs to run")
    parser.add_argument("--cold", action="store_true", help="skip the warm runs")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for inputs, to use them again")
    arguments = parser.parse_args()
    sys.exit(run(lambda: main(arguments)))
