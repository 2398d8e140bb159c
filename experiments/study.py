"""What the pathway studies share: flags, seeds, resuming, error bars, a plot and a JSON result."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import polars as pl

from experiments import pathway_data
from leads_jax import __version__, multilabel
from leads_jax.cli.runtime import Parser, run, use_compilation_cache
from leads_jax.errors import require
from leads_jax.formats.output import atomic_output, check_outputs, open_output

PAPERS = ("entropy", "mi", "vr", "npsp")


class Panel(NamedTuple):
    """`y` against `x`, with a series for each value of `by`, from the runs that have them."""

    x: str
    y: str
    by: str | None = None
    log: bool = False


class Study:
    """Runs are saved as they finish. Started again on the same data, a study skips those."""

    def __init__(self, name: str, args: argparse.Namespace) -> None:
        require(args.seeds >= 1, f"--seeds must be 1 or more, not {args.seeds}")
        args.out.mkdir(parents=True, exist_ok=True)
        self.args, self._path = args, args.out / f"{name}.json"
        check_outputs([self._path, self._path.with_suffix(".png")], pathway_data.files(args))
        self.data = pathway_data.load(args)
        flags = {k: str(v) for k, v in vars(args).items() if k not in ("seeds", "out")}
        self._about = {"data": self.data.name, "digest": self.data.digest, "version": __version__}
        self._about["flags"] = json.dumps(flags)
        self._saved: dict[str, list[dict[str, Any]]] = {}
        self.rows: list[dict[str, Any]] = []
        if self._path.exists():
            try:
                before = json.loads(self._path.read_bytes())
            except ValueError:
                before = {}
            same = isinstance(before, dict) and before.get("about") == self._about
            require(same, f"{self._path} is from other data or flags; delete it or change --out")
            self._saved = before["runs"]

    def measure(self, job: Callable[[int], Any], seeded: bool = True, **setting: Any) -> None:
        """Record `job(seed)` for each seed. It returns numbers by name, or a list of such rows."""
        for seed in range(self.args.seeds if seeded else 1):
            key = json.dumps(setting | {"seed": seed})
            if key not in self._saved:
                print(f"running {key}", file=sys.stderr)
                found = job(seed)
                self._saved[key] = found if isinstance(found, list) else [found]
                self._write()
            self.rows += [setting | row for row in self._saved[key]]

    def fit(self, settings: multilabel.Settings) -> Callable[[int], dict[str, float]]:
        """A job that fits the training genomes and scores the test genomes."""

        def job(seed: int) -> dict[str, float]:
            start = time.perf_counter()
            fitted = multilabel.fit(jax.random.key(seed), self.data.x, self.data.y, settings)
            return {"seconds": time.perf_counter() - start} | self.data.score_run(fitted)

        return job

    def finish(self, keys: Sequence[str], panels: Sequence[Panel]) -> None:
        """Print, save and plot the mean and standard deviation over seeds, for each of `keys`."""
        rows = pl.DataFrame(self.rows, infer_schema_length=None)
        numbers = pl.exclude(keys)
        summary = rows.group_by(keys, maintain_order=True).agg(
            numbers.mean(), numbers.std().fill_null(0).name.suffix("_sd")
        )
        self._write(summary=summary.to_dicts())
        print(f"On {self.data.name}; mean ± standard deviation over {self.args.seeds} seeds")
        shown = [name for name in rows.columns if name not in keys]
        print(*keys, *shown, sep="\t")
        for row in summary.iter_rows(named=True):
            cells = (
                f"{row[n]:.4g} ± {row[n + '_sd']:.2g}" if row[n] is not None else "" for n in shown
            )
            print(*("" if row[key] is None else row[key] for key in keys), *cells, sep="\t")
        _plot(summary, panels, self.data.name, self._path.with_suffix(".png"))

    def _write(self, **more: Any) -> None:
        with open_output(self._path) as stream:
            content = {"about": self._about, **more, "runs": self._saved}
            stream.write(json.dumps(content, indent=1).encode())


def main(
    name: str,
    description: str | None,
    body: Callable[[Study], None],
    flags: Callable[[argparse.ArgumentParser], Any] | None = None,
    argv: Sequence[str] | None = None,
    seeds: int = 3,
) -> int:
    parser = Parser(prog=f"python -m experiments.{name}", description=description)
    parser.add_argument("--seeds", type=int, default=seeds, help=f"how many (default: {seeds})")
    parser.add_argument("--out", type=Path, default=Path("results"), metavar="FOLDER")
    pathway_data.add_flags(parser)
    if flags:
        flags(parser)
    args = parser.parse_args(argv)
    use_compilation_cache()
    return run(lambda: body(Study(name, args)))


def _plot(summary: pl.DataFrame, panels: Sequence[Panel], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    panels = [panel for panel in panels if {panel.x, panel.y} <= set(summary.columns)]
    figure = Figure(figsize=(4.6 * len(panels), 3.9), layout="constrained")
    figure.suptitle(title, fontsize=9, color="gray", parse_math=False)
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        rows = summary.drop_nulls([panel.x, panel.y])
        order = summary[panel.by].unique(maintain_order=True).to_list() if panel.by else []
        named = rows[panel.x].dtype == pl.String
        for part in rows.partition_by(panel.by) if panel.by else [rows]:
            label = str(part[panel.by][0]) if panel.by else None
            x, y, error = (part[name].to_list() for name in (panel.x, panel.y, panel.y + "_sd"))
            x = [text.replace("$", r"\$") for text in x] if named else x
            colour = f"C{order.index(part[panel.by][0])}" if panel.by else None
            axes.errorbar(
                x, y, error, color=colour, fmt="o" if named else "o-", ms=4, capsize=3, label=label
            )
        axes.set(
            xlabel=None if named else panel.x.replace("_", " "),
            ylabel=panel.y.replace("_", " ").replace("f1", "F1"),
        )
        axes.grid(alpha=0.25)
        if named:
            axes.tick_params("x", labelsize=8)
            for text in axes.get_xticklabels():
                text.set(rotation=40, ha="right", rotation_mode="anchor")
        elif panel.log:
            axes.set_xscale("log")
    series = max(
        (axes.get_legend_handles_labels() for axes in figure.axes), key=lambda s: len(s[0])
    )
    if series[0]:
        figure.legend(*series, loc="outside right upper", fontsize=8, title=panels[0].by)
    with atomic_output(path) as temporary:
        figure.savefig(temporary, dpi=80)
