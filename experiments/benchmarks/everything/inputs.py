"""Made-up input files. A scale of 1 is 10,000 genomes, the worm's genes and 100,000 triples."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from leads_jax.datasets import worm
from leads_jax.datasets.simulated import simulate
from leads_jax.formats.output import write_table
from leads_jax.formats.text import read_text

ECS, PATHWAYS = 2560, 860


def write_genomes(folder: Path, genomes: int, rng: np.random.Generator) -> None:
    data, definitions = simulate(genomes=genomes, ecs=ECS, pathways=PATHWAYS)
    names, ecs = data.genomes.select("genome"), pl.Series("ec", data.ecs.columns)
    for name, table in {"ec": data.ecs, "labels": data.labels}.items():
        cells = pl.DataFrame(table.values.astype("u1").toarray(), table.columns, orient="row")
        write_table(names.hstack(cells), folder / f"{name}.tsv")
    write_table(definitions.steps.select("pathway", ec="reaction"), folder / "map.tsv")
    write_table(names.with_columns(completeness=rng.random(genomes)), folder / "completeness.tsv")
    write_table(pl.DataFrame({"old": ecs[:500] + "9", "new": ecs[:500]}), folder / "transfers.tsv")
    vectors = pl.DataFrame(rng.normal(size=(ECS, 128)).round(4)).insert_column(0, ecs)
    vectors.write_csv(folder / "vectors.txt", separator=" ", include_header=False)
    sides = pl.DataFrame(rng.integers(ECS, size=(ECS, 3)), ["a", "b", "c"])
    equations = sides.select(id=ecs, equation=pl.format("c{} + c{} => c{}", *"abc"), ec=ecs)
    write_table(equations, folder / "equations.tsv")


def write_releases(folder: Path, scale: float) -> None:
    """Whole copies of the worm's genes, or a tenth of them: the ranker needs a few thousand."""
    (folder / "go.obo").write_text(read_text(worm.ONTOLOGY))
    for name, path in {"earlier": worm.EARLIER, "later": worm.LATER}.items():
        rows = [line.split("\t") for line in read_text(path).splitlines()]
        rows = [row for row in rows if len(row) > 9 and (scale >= 1 or row[1].endswith("1"))]
        with (folder / f"{name}.gaf").open("w") as file:
            for copy in range(int(scale) or 1):
                file.writelines("\t".join([r[0], f"{r[1]}.{copy}", *r[2:]]) + "\n" for r in rows)


def write_triples(folder: Path, count: int, rng: np.random.Generator) -> None:
    """The test triples are the same in number at every size, since each meets every entity."""
    ids = rng.integers([count // 3, 10, count // 3], size=(count, 3))
    ids[0] = 0
    triples = pl.DataFrame(ids, ["head", "relation", "tail"]).select(
        head=pl.format("e{}", "head"),
        relation=pl.format("r{}", "relation"),
        tail=pl.format("e{}", "tail"),
    )
    write_table(triples, folder / "train.tsv")
    write_table(triples.tail(3000), folder / "test.tsv")


def main(folder: Path, scale: float) -> None:
    if not (folder / "test.tsv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(0)
        write_genomes(folder, int(10_000 * scale), rng)
        write_releases(folder, scale)
        write_triples(folder, int(100_000 * scale), rng)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
