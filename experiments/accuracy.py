"""The accuracy figures of docs/pathway-results.md, from the folder of tables described there."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from experiments.pathway_data import summarise
from leads_jax import multilabel, pathways
from leads_jax.cli.runtime import Parser, run, use_compilation_cache
from leads_jax.datasets.download import fetch
from leads_jax.datasets.genomes import Genomes
from leads_jax.datasets.paprica import load_paprica
from leads_jax.formats.counts import CountTable, match_samples
from leads_jax.pathways.evaluation import as_matrix
from leads_jax.pathways.numbering import align
from leads_jax.workflows.default_model import default_model
from leads_jax.workflows.training_data import DEFINITIONS, TRANSFERS

_PRODUCERS = "Faecalibacterium|Roseburia|Anaerostipes|Clostridium butyricum"
#: A trait, its pathways, the organisms, and whether textbooks say that they have it.
TRAITS = [
    ("sulfate respiration", ["DISSULFRED-PWY"], "Salmonella", False),
    ("sulfate respiration", ["DISSULFRED-PWY"], "Desulfovibrio", True),
    ("Bifidobacterium shunt", ["P124-PWY"], "Bifidobacterium", True),
    ("butanoate fermentation", ["CENTFERM-PWY", "PWY-5676"], _PRODUCERS, True),
    ("Wood–Ljungdahl", ["CODH-PWY"], "Moorella|Acetobacterium", True),
    ("Wood–Ljungdahl", ["CODH-PWY"], "Escherichia", False),
    ("reductive TCA cycle", ["P23-PWY", "PWY-5392"], "Chlorobium|Chlorobaculum", True),
    ("reductive TCA cycle", ["P23-PWY", "PWY-5392"], "Escherichia", False),
    ("methanogenesis from CO2", ["METHANOGENESIS-PWY"], "Methanococcus|Methanobrevibacter", True),
    ("nitrogen fixation", ["N2FIX-PWY"], "Azotobacter", True),
    ("Calvin cycle", ["CALVIN-PWY"], "Synechococcus", True),
    ("peptidoglycan precursors", ["PWY-6386", "PWY-6387"], "Mycoplasma", False),
]


def tables(ecs: Path, labels: Path) -> tuple[CountTable, CountTable]:
    counts = pathways.read_ec_table(ecs)
    return match_samples(counts, pathways.read_label_table(labels, counts.samples))


def row_f1(truth: CountTable, calls: pl.DataFrame) -> np.ndarray:
    return np.asarray(
        multilabel.metrics.scores(truth.values.toarray(), as_matrix(truth, calls), 1).f1
    )


def held_out_genera(folder: Path, known: dict[str, Any], paprica: Genomes) -> dict[str, Any]:
    train = tables(folder / "train_ec.tsv.gz", folder / "train_pathways.tsv.gz")
    test, truth = tables(folder / "test_ec.tsv.gz", folder / "test_pathways.tsv.gz")
    y = truth.values.toarray() > 0
    rare = align(train[1], truth.columns).mean(0) < 0.05
    genus_of = dict(paprica.genomes.select("genome", "genus").iter_rows())
    genera = np.unique([genus_of[name] for name in test.samples], return_inverse=True)[1]
    smallest = np.argsort(np.diff(test.values.indptr), kind="stable")[:50]
    thinned = {n: pathways.read_ec_table(folder / f"test_ec_complete{n}.tsv.gz") for n in (70, 50)}

    def score(model: pathways.Model, told: bool = False, **options: Any) -> dict[str, float]:
        def calls(table: CountTable, share: float) -> pl.DataFrame:
            given = dict.fromkeys(table.samples, share) if told else None
            return pathways.predict(model, table, completeness=given, **options).calls

        whole = calls(test, 1)
        called, each = as_matrix(truth, whole), row_f1(truth, whole)
        return summarise(y, called) | {
            "rare_f1": summarise(y[:, rare], called[:, rare])["macro_f1"],
            "genus_f1": np.mean(np.bincount(genera, each) / np.bincount(genera)),
            **{
                f"f1_{n}": row_f1(truth, calls(table, n / 100)).mean()
                for n, table in thinned.items()
            },
            **{f"smallest_{k}": v for k, v in summarise(y[smallest], called[smallest]).items()},
        }

    plain = {"transfers": known["transfers"]}
    default = pathways.train(*train, **known)
    every = pathways.predict(default, test, everything=True).calls.filter(source="model")
    true = pl.DataFrame(
        {
            "sample": np.array(truth.samples)[y.nonzero()[0]],
            "pathway": np.array(truth.columns)[y.nonzero()[1]],
            "true": 1,
        }
    )
    every = every.join(true, ["sample", "pathway"], "left").fill_null(0)
    bins = every.group_by(band=(pl.col("probability") * 10).floor().clip(0, 9))
    marks = every.filter("present").group_by("evidence")
    return {
        "default": score(default),
        "default, completeness given": score(default, told=True),
        "default, threshold 0.5": score(default, threshold=0.5),
        "default, no definitions": score(pathways.train(*train, **plain)),
        "plain": score(pathways.train(*train, **plain, settings=multilabel.Settings())),
        "paper": score(pathways.train(*train, **plain, settings=multilabel.PAPER)),
        "calibration": bins.agg(pl.len(), pl.mean("probability", "true")).sort("band").to_dicts(),
        "evidence": marks.agg(pl.len(), pl.mean("true")).to_dicts(),
    }


def without(paprica: Genomes, left_out: pl.Expr, known: dict[str, Any]) -> pathways.Model:
    kept = paprica.take(paprica.genomes.select(~left_out.fill_null(False)).to_series().to_numpy())
    return pathways.train(kept.ecs, kept.labels, **known)


def three_ecoli(folder: Path, known: dict[str, Any], paprica: Genomes) -> dict[str, float]:
    ecs, truth = tables(folder / "ec.tsv", folder / "pathologic.tsv")
    model = without(paprica, pl.col("genus").is_in(["Escherichia", "Shigella"]), known)
    calls = pathways.predict(model, ecs).calls
    labelled = calls.filter(source="model")
    return {"f1": row_f1(truth, calls).mean(), "f1_labels_alone": row_f1(truth, labelled).mean()}


def annotators(folder: Path, known: dict[str, Any], paprica: Genomes) -> dict[str, float]:
    ecs, truth = tables(folder / "ec.tsv", folder / "pathways.tsv")
    about = pl.read_csv(folder / "samples.tsv", separator="\t", infer_schema=False, quote_char=None)
    model = without(paprica, pl.col("species").is_in(about["species"].to_list()), known)
    each = pl.DataFrame(
        {"sample": truth.samples, "f1": row_f1(truth, pathways.predict(model, ecs).calls)}
    )
    by_annotator = each.join(about, "sample").group_by("annotator").agg(pl.mean("f1"))
    return {"f1": each["f1"].mean(), **dict(by_annotator.iter_rows())}  # type: ignore[dict-item]


def traits(model: pathways.Model, paprica: Genomes) -> list[dict[str, Any]]:
    rows = []
    for trait, ids, organisms, expected in TRAITS:
        some = paprica.take(
            paprica.genomes["organism"].str.contains(f"^({organisms}) ").fill_null(False).to_numpy()
        )
        calls = pathways.predict(model, some.ecs).calls.filter(pl.col("pathway").is_in(ids))
        against, present = pl.col("evidence").is_in(["contradicted", "context"]), pl.col("present")
        each = calls.group_by("sample").agg(
            called=present.any(),
            marked=pl.when(present.any())
            .then(against.filter(present).all())
            .otherwise(against.any()),
        )
        rows.append(
            {"trait": trait, "organisms": organisms, "expected": expected}
            | {
                "genomes": len(some.genomes),
                "labelled": int(np.sum(align(some.labels, ids).sum(1) > 0)),
            }
            | each.select(pl.sum("called", "marked")).row(0, named=True)
        )
    return rows


def agreement(model: pathways.Model, files: list[Path]) -> dict[str, float]:
    """F1 between the calls for two annotations of one genome."""
    calls = pathways.predict(model, pathways.read_enzymes(files)).calls.filter("present")
    parts = {"f1": calls, "f1_labels_alone": calls.filter(source="model")}
    return {name: 2 - 2 * part["pathway"].n_unique() / part.height for name, part in parts.items()}


def report(args: argparse.Namespace) -> None:
    use_compilation_cache()
    known = {
        "definitions": pathways.read_definitions(fetch(DEFINITIONS)),
        "transfers": pathways.read_transfers(fetch(TRANSFERS)),
    }
    paprica = load_paprica()
    jobs = {"bacteria": held_out_genera, "three_ecoli": three_ecoli, "annotators": annotators}
    found: dict[str, Any] = {
        name: job(args.data / name, known, paprica)
        for name, job in jobs.items()
        if name in args.only
    }
    if "traits" in args.only:
        model = default_model()
        found["traits"] = traits(model, paprica)
        found["agreement"] = args.pair and agreement(model, args.pair)
    print(json.dumps(found, indent=1, default=float, ensure_ascii=False))


if __name__ == "__main__":
    parser = Parser(prog="python -m experiments.accuracy", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--pair", nargs=2, type=Path, help="two annotations of one genome")
    parts = ["bacteria", "three_ecoli", "annotators", "traits"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    sys.exit(run(lambda: report(arguments)))
