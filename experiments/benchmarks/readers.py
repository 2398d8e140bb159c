"""How fast count tables and annotation files are read, and in how much memory.

python -m experiments.benchmarks.readers --table train_ec.tsv.gz --gff genome.gff
"""

import json
import resource
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
import scipy.sparse

from leads_jax.cli.runtime import Parser, run
from leads_jax.formats.counts import read_ec_table
from leads_jax.formats.enzymes import read_enzymes
from leads_jax.formats.output import open_output
from leads_jax.formats.text import read_text


def best_seconds(job: Callable[[], object], repeats: int) -> float:
    return round(min(timeit.repeat(job, number=1, repeat=repeats)), 2)


def read_with_polars(path: Path) -> scipy.sparse.csr_array:
    """The plain way, which checks nothing and holds the dense table."""
    frame = pl.read_csv(path, separator="\t")
    return scipy.sparse.csr_array(frame.select(pl.col(pl.Int64).cast(pl.Float32)).to_numpy())


def repeat_rows(table: Path, genomes: int, path: Path) -> None:
    """Write the rows of `table` again and again, under new names."""
    header, *rows = read_text(table).splitlines(keepends=True)
    with open_output(path) as stream:
        stream.write(header.encode())
        for number in range(genomes):
            stream.write(f"{number}_{rows[number % len(rows)]}".encode())


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--table", type=Path, required=True, help="ECs, with genomes in rows")
    parser.add_argument("--gff", type=Path, required=True, help="one genome's annotations")
    args = parser.parse_args()
    results = {
        "table, s": best_seconds(partial(read_ec_table, args.table), 3),
        "table with polars.read_csv, s": best_seconds(partial(read_with_polars, args.table), 3),
    }
    with tempfile.TemporaryDirectory() as folder:
        links = [Path(folder, f"{number}.gff") for number in range(500)]
        for link in links:
            link.symlink_to(args.gff.resolve())
        results["500 GFF files, s"] = best_seconds(partial(read_enzymes, links), 1)
        for genomes in (10_000, 100_000):
            repeat_rows(args.table, genomes, large := Path(folder, "large.tsv.gz"))
            results[f"{genomes:,} genomes, s"] = best_seconds(partial(read_ec_table, large), 1)
    results["peak memory, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    sys.exit(run(main, tuned=False))
