"""`leads-jax pathways`."""

import argparse
import logging
from pathlib import Path

from leads_jax.cli.checkpoint_flags import add_checkpoint, given_checkpoint
from leads_jax.cli.leads_flags import ACQUISITIONS, add_settings, given_settings
from leads_jax.cli.runtime import progress, use_compilation_cache
from leads_jax.errors import require

_OUTPUTS = ("out", "report", "matrix", "samples", "methods")


def add_commands(commands: "argparse._SubParsersAction") -> None:
    group = commands.add_parser("pathways", help="predict metabolic pathways from enzymes")
    jobs = group.add_subparsers(required=True, metavar="COMMAND")
    _add_predict(jobs.add_parser("predict", help="call the pathways of annotated genomes"))
    _add_train(jobs.add_parser("train", help="train a model"))

    select = jobs.add_parser("select", help="choose the genomes worth training on")
    _add_tables(select, required=True)
    select.add_argument("--acq", default="balanced", help=f"{ACQUISITIONS} (default: balanced)")
    select.add_argument("--out", metavar="FILE", help="default: standard output")
    add_settings(select)
    select.set_defaults(run=_select)

    evaluate = jobs.add_parser("evaluate", help="score calls against true pathways")
    evaluate.add_argument("--truth", required=True, metavar="TABLE", help="pathways by sample")
    evaluate.add_argument("--calls", required=True, metavar="FILE")
    evaluate.add_argument("--out", metavar="FILE", help="default: standard output")
    evaluate.set_defaults(run=_evaluate)


def _add_tables(parser: argparse.ArgumentParser, required: bool) -> None:
    add = parser.add_argument
    add("--ec", required=required, metavar="TABLE", help="EC counts by genome")
    add("--labels", required=required, metavar="TABLE", help="pathways by genome")
    add("--transfers", metavar="FILE", help="retired EC numbers; default: ENZYME's, if downloaded")
    add("--seed", type=int, default=0)


def _add_train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dataset", choices=("simulated", "paprica"))
    _add_tables(parser, required=False)
    add("--definitions", metavar="FILE", help="pathway definitions, or 'gapseq' to download them")
    add("--out", required=True, metavar="MODEL")
    add("--method", default="leads", choices=("leads", "elastic-net", "minpath", "rule"))
    add("--acq", metavar="NAME", help=f"subsample by {ACQUISITIONS}")
    votes = ("mean", "min", "max", "weighted")
    add("--vote", default="mean", choices=votes, help="how an ensemble's members are joined")
    add("--counts", action="store_true", help="use EC counts, and not presence alone")
    add("--embeddings", metavar="FILE", help="EC vectors as more features, or 'pathway2vec'")
    add("--equations", metavar="FILE", help="reactions for pathway2vec; default: ModelSEED's")
    add_checkpoint(parser)
    add_settings(parser)
    parser.set_defaults(run=_train)


def _add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="annotation files, count tables, or folders")
    add("--model", help="default: a model of paprica's genomes, trained on first use")
    add("--out", metavar="FILE", help="calls and near misses; default: standard output")
    add("--report", metavar="FILE", help="one HTML page with the calls and their evidence")
    add("--matrix", metavar="FILE", help="a table of samples by pathways")
    values = ("present", "probability", "coverage", "abundance")
    add("--matrix-values", default="present", choices=values, help="default: present")
    add("--samples", metavar="FILE", help="a table with a row for each sample")
    add("--methods", metavar="FILE", help="model hash, data, settings and whom to cite, as JSON")
    add("--all", action="store_true", help="list every pathway")
    add("--threshold", type=float, help="one for all pathways; default: the model's own")
    add("--completeness", metavar="TABLE", help="from CheckM or CheckM2; default: estimated")
    add("--annotator", metavar="NAME", help="recorded for files that do not name theirs")
    add("--pool", nargs="?", const="pool", metavar="NAME", help="add the samples as one community")
    add("--split", metavar="REGEX", help="take each gene's sample from its name")
    add("--ontology", metavar="OBO", help="read files of GO annotations as genomes")
    add("--go-model", metavar="MODEL", help="name the genes likeliest to supply missing enzymes")
    parser.set_defaults(run=_predict)


def _train(args: argparse.Namespace) -> None:
    from leads_jax.formats.output import check_outputs

    files = (args.ec, args.labels, args.definitions, args.transfers)
    check_outputs([args.out, args.checkpoint], [*files, args.embeddings, args.equations])
    from leads_jax import pathways
    from leads_jax.multilabel import settings_for
    from leads_jax.workflows.training_data import add_embeddings, gather

    changes = given_settings(args) | ({"acquisition": args.acq} if args.acq else {})
    settings = settings_for(args.preset, **changes) if args.preset or changes else None
    use_compilation_cache()
    inputs = gather(args.dataset, *files)
    if args.embeddings:
        with progress("pathway2vec") as report:
            inputs = add_embeddings(inputs, args.embeddings, args.equations, args.seed, report)
    with progress("training") as report:
        model = pathways.train(
            **inputs,
            settings=settings,
            method=args.method,
            vote=args.vote,
            counts=args.counts,
            seed=args.seed,
            checkpoint=given_checkpoint(args),
            progress=report,
        )
    model.save(args.out)
    logging.getLogger(__name__).info("Saved the model as %s", args.out)


def _predict(args: argparse.Namespace) -> None:
    from leads_jax.formats.output import check_outputs

    paths = {name: getattr(args, name) for name in _OUTPUTS}
    inputs = [*args.inputs, args.model, args.completeness, args.ontology, args.go_model]
    check_outputs(paths.values(), inputs)
    require(args.ontology or not args.go_model, "--go-model needs --ontology and a GAF as input")
    from leads_jax import pathways
    from leads_jax.workflows import pathway_calls as calls
    from leads_jax.workflows.default_model import default_model

    use_compilation_cache()
    model = pathways.load(args.model) if args.model else None
    completeness = pathways.read_completeness(args.completeness) if args.completeness else None
    with progress("reading") as report:
        enzymes = calls.read_genomes(args.inputs, args.split, args.ontology, report)
    require(
        not args.report or enzymes.samples.height <= calls.MOST_IN_REPORT,
        f"a report holds at most {calls.MOST_IN_REPORT} samples, not {enzymes.samples.height}",
    )
    if not model:
        with progress("training") as report:
            model = default_model(report)
    settings = {"threshold": args.threshold, "annotator": args.annotator, "pool": args.pool}
    told = {"completeness": args.completeness and Path(args.completeness).name}
    with progress("predicting") as report:
        blocks = pathways.predict_blocks(
            model,
            enzymes,
            **settings,
            everything=args.all,
            completeness=completeness,
            progress=report,
        )
        if args.go_model:
            blocks = calls.with_candidates(blocks, args.go_model, enzymes)
        calls.write_outputs(
            blocks, lambda: pathways.methods(model, **settings, **told), paths, args.matrix_values
        )


def _select(args: argparse.Namespace) -> None:
    from leads_jax import pathways
    from leads_jax.formats.output import check_outputs, write_table
    from leads_jax.multilabel import settings_for
    from leads_jax.workflows.training_data import gather

    check_outputs([args.out], [args.ec, args.labels, args.transfers])
    settings = settings_for(args.preset, acquisition=args.acq, **given_settings(args))
    use_compilation_cache()
    inputs = gather(ec=args.ec, labels=args.labels, transfers=args.transfers)
    del inputs["sources"]
    with progress("selecting") as report:
        chosen = pathways.select(**inputs, settings=settings, seed=args.seed, progress=report)
    write_table(chosen, args.out)


def _evaluate(args: argparse.Namespace) -> None:
    import polars as pl

    from leads_jax import pathways
    from leads_jax.formats.counts import read_calls
    from leads_jax.formats.output import check_outputs, write_table

    check_outputs([args.out], [args.truth, args.calls])
    use_compilation_cache()
    calls = read_calls(args.calls)
    scores = pathways.evaluate(
        pathways.read_label_table(args.truth, calls["sample"].unique()), calls
    )
    write_table(pl.DataFrame({name: round(value, 4) for name, value in scores.items()}), args.out)
