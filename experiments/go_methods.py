"""Every GO method on pairs of releases, and further checks of the default method."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import polars as pl

from experiments import go_pairs
from leads_jax import go
from leads_jax.cli.runtime import Parser, run, use_compilation_cache
from leads_jax.formats.output import check_outputs
from leads_jax.go import protocols
from leads_jax.go.ranking import best_terms
from leads_jax.go.settings import METHOD_NAMES
from leads_jax.go.splits import hold_out
from leads_jax.workflows.enzyme_genes import candidate_genes, gene_enzymes

Row = dict[str, Any]


def accuracy(model: go.Model, later: go.Release) -> Iterator[Row]:
    for annotations, found in protocols.novel(model, later).items():
        yield {"annotations": annotations} | found


def cafa(model: go.Model, later: go.Release) -> Iterator[Row]:
    yield from go.evaluate(model, later, "cafa").iter_rows(named=True)


def calibration(model: go.Model, later: go.Release) -> Iterator[Row]:
    """Of each gene's top ten, the shares that the later release has directly, or implies."""
    later = later.of_genes(model.release.ids)
    found = pl.concat(best_terms(model, model.release, 10))
    genes, terms, scores = (column.to_numpy().copy() for column in found)
    made, implied = later.direct[genes, terms], later.implied[genes, terms]
    for low, high in pairwise((0, 0.01, 0.03, 0.1, 0.3, 1)):
        if (inside := (scores > low) & (scores <= high)).any():
            yield {
                "confidence": f"{low} to {high}",
                "n": int(inside.sum()),
                "mean": float(scores[inside].mean()),
                "made": float(made[inside].mean()),
                "made or implied": float(implied[inside].mean()),
            }


def enzymes(model: go.Model, later: go.Release) -> Iterator[Row]:
    """Of the pairs of gene and full EC that arrive, how many were in that EC's top ten genes."""
    before = gene_enzymes(model.release)
    new = gene_enzymes(later.of_genes(model.release.ids)).join(before, ["gene", "ec"], "anti")
    new = new.filter(~pl.col("ec").str.ends_with("-"))
    listed = candidate_genes(model, new["ec"], 10)
    holes = new.join(before, "ec", "anti")
    for name, arrived in (("all", new), ("that no gene had", holes)):
        hits = arrived.join(listed, ["gene", "ec"], "semi")
        yield {"ECs": name, "n": len(arrived), "in top ten": len(hits)}


CHECKS = {check.__name__: check for check in (accuracy, cafa, calibration, enzymes)}


def main(argv: list[str] | None = None) -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--method", nargs="+", choices=METHOD_NAMES, default=METHOD_NAMES)
    parser.add_argument("--check", nargs="+", choices=CHECKS, default=["accuracy"])
    parser.add_argument(
        "--validation",
        action="store_true",
        help="predict the earlier release's own newest annotations; use this to make choices",
    )
    go_pairs.add_flags(parser)
    args = parser.parse_args(argv)
    check_outputs([args.json], [path for pair in go_pairs.files(args) for path in pair])
    use_compilation_cache()
    tables: dict[str, list] = defaultdict(list)
    for pair in go_pairs.pairs(args):
        if args.validation:
            known = hold_out(pair.earlier, seed=args.seed)
            pair = go_pairs.Pair(f"{pair.name}_validation", known, pair.earlier, pair.models)
        for method in args.method:
            model = pair.model(go.Settings(method, seed=args.seed))
            for check in args.check:
                rows = CHECKS[check](model, pair.later)
                tables[check] += [{"pair": pair.name, "method": method} | row for row in rows]
    go_pairs.report(tables, args.json)


if __name__ == "__main__":
    sys.exit(run(main))
