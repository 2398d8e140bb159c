"""The pairs of GO releases that the GO studies run on, and their trained models."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from leads_jax import go
from leads_jax.cli.runtime import progress
from leads_jax.datasets import worm
from leads_jax.errors import require
from leads_jax.formats.output import open_output

#: The files of the pairs in docs/go-results.md: ontology, earlier release, later release.
NAMED = {
    "yeast_2018": ("go_2016-12-06.obo.gz", "yeast_2018.gaf.gz", "yeast_2019.gaf.gz"),
    "yeast_2019": ("go_2019-01-27.obo.gz", "yeast_2019.gaf.gz", "yeast_2020.gaf.gz"),
    "yeast_2020": ("go-basic_2020-01-01.obo.gz", "yeast_2020.gaf.gz", "yeast_2021.gaf.gz"),
    "yeast_2021": ("go-basic_2020-01-01.obo.gz", "yeast_2021.gaf.gz", "yeast_2022.gaf.gz"),
    "yeast_2022": ("go-basic_2021-12-15.obo.gz", "yeast_2022.gaf.gz", "yeast_2023.gaf.gz"),
    "worm_2014": ("go_2014-10-27.obo.gz", "worm_2014.gaf.gz", "worm_2019.gaf.gz"),
    "human_2014": ("go_2014-10-27.obo.gz", "human_2014.gaf.gz", "human_2019.gaf.gz"),
    "chicken_2015": ("go_2014-10-27.obo.gz", "chicken_2015.tsv.gz", "chicken_2016.tsv.gz"),
}
#: TransE at a quarter of the default's cost, chosen on the validation split.
QUICK: dict[str, Any] = {"batch": 512, "negatives": 256}


class Pair(NamedTuple):
    name: str
    earlier: go.Release
    later: go.Release
    models: Path | None

    def model(self, settings: go.Settings) -> go.Model:
        """Train on the earlier release, unless the folder of models has that very model."""
        path = self.models and self.models / f"{self.name}.{settings.method}.safetensors"
        if path and path.exists():
            model = go.load(path)
            same = model.release.rows.equals(self.earlier.rows)
            if same and model.settings == settings:
                return model
        with progress(f"{self.name}, {settings.method}") as report:
            model = go.train(self.earlier, settings, go.Hooks(report))
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            model.save(path)
        return model


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--pair",
        nargs=3,
        action="append",
        default=[],
        type=Path,
        metavar=("OBO", "EARLIER", "LATER"),
        help="may be repeated (default: the embedded worm pair)",
    )
    add("--data", type=Path, help="a folder with the files of the named pairs")
    add("--only", nargs="+", choices=NAMED, default=list(NAMED), help="of the named pairs")
    add("--models", type=Path, help="keep trained models in this folder, and use them again")
    add("--seed", type=int, default=0)
    add("--json", type=Path, help="also write the results here")


def files(args: argparse.Namespace) -> list[Sequence[Path]]:
    """The ontology, earlier release and later release of each pair that the flags name."""
    named = [[args.data / file for file in NAMED[name]] for name in args.only if args.data]
    return args.pair + named or [(worm.ONTOLOGY, worm.EARLIER, worm.LATER)]


def pairs(args: argparse.Namespace) -> Iterator[Pair]:
    names = [paths[1].name.split(".")[0] for paths in files(args)]
    require(len(set(names)) == len(names), "two pairs have earlier files of the same name")
    if not args.pair and not args.data:
        print(f"Real C. elegans releases of 2014 and 2019 ({worm.CREDIT})")
    for name, (obo, earlier, later) in zip(names, files(args), strict=True):
        ontology = go.read_ontology(obo)
        releases = go.read_release(earlier, ontology), go.read_release(later, ontology)
        yield Pair(name, *releases, args.models)


def print_table(title: str, rows: Sequence[dict[str, Any]]) -> None:
    """Rows as a Markdown table."""

    def cell(value: object) -> str:
        if isinstance(value, tuple):
            return " / ".join(map(cell, value))
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
        return str(value)

    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *([cell(row.get(name, "–")) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")


def report(tables: dict[str, list[dict[str, Any]]], path: Path | None) -> None:
    """Print each table that has rows, and write them all as JSON if asked."""
    for title, rows in tables.items():
        if rows:
            print_table(title, rows)
    if path:
        with open_output(path) as stream:
            stream.write(json.dumps(tables, indent=1).encode())
