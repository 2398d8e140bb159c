"""`leads-jax go`."""

import argparse

from leads_jax.cli.checkpoint_flags import add_checkpoint, given_checkpoint
from leads_jax.cli.runtime import progress, use_compilation_cache
from leads_jax.errors import require

METHODS = ("ranker", "ease", "neighbours", "frequency", "transe", "transe-tpr")
_ANNOTATIONS = "GAF, GPAD, gene2go or a table of gene and term"
_EVIDENCE = "codes such as IDA,IMP, or experimental, curated or electronic (default: all)"
_TRANSE_FLAGS = ("dim", "batch", "negatives", "epochs", "early_stopping", "tpr_depth", "tpr_weight")


def add_commands(commands: "argparse._SubParsersAction") -> None:
    group = commands.add_parser("go", help="missing Gene Ontology annotations")
    jobs = group.add_subparsers(required=True, metavar="COMMAND")
    for add in (_add_train, _add_predict, _add_evaluate):
        job = add(jobs)
        job.add_argument("--taxon", type=int, help="read only this species, by its NCBI id")


def _add_train(jobs: "argparse._SubParsersAction") -> argparse.ArgumentParser:
    train = jobs.add_parser("train", help="train a model on one release")
    data = train.add_mutually_exclusive_group(required=True)
    data.add_argument("--dataset", choices=("worm",), help="embedded: C. elegans in 2014")
    data.add_argument("--annotations", metavar="GAF", help=_ANNOTATIONS)
    train.add_argument("--ontology", metavar="OBO")
    train.add_argument("--method", choices=METHODS, default="ranker", help="default: ranker")
    train.add_argument("--evidence", type=_commas, default=(), help=f"learn from: {_EVIDENCE}")
    train.add_argument("--seed", type=int, default=0)
    train.add_argument("--out", required=True, metavar="MODEL")
    add_checkpoint(train)
    add = train.add_argument_group("TransE methods").add_argument
    unset = argparse.SUPPRESS
    add("--dim", type=int, default=unset, help="default: 64")
    add("--batch", type=int, default=unset, help="default: 1024")
    add("--negatives", type=int, default=unset, help="for each batch (default: 1024)")
    add("--epochs", type=int, default=unset, help="default: 20, or 10 for transe-tpr")
    add(
        "--early-stopping",
        action="store_true",
        default=unset,
        help="choose the epochs, up to --epochs, on the release's newest annotations",
    )
    add("--tpr-depth", type=_depth, default=unset, metavar="N|all", help="default: 2")
    add("--tpr-weight", type=float, default=unset, help="of the inferred triples (default: 1)")
    train.set_defaults(run=_train)
    return train


def _add_predict(jobs: "argparse._SubParsersAction") -> argparse.ArgumentParser:
    predict = jobs.add_parser("predict", help="suggest annotations")
    add = predict.add_argument
    add("--model", required=True)
    add("--genes", metavar="FILE", help="ids or symbols, one a line (default: every gene)")
    add("--gene", nargs="+", action="extend", default=[], help="ids or symbols")
    add("--term", nargs="+", action="extend", help="ids or names: list the best genes for each")
    add("--annotations", metavar="GAF", help="ask about this file's genes, seen in training or not")
    add("--top", type=int, default=10, help="per gene and aspect, or per --term (default: 10)")
    add("--best", type=int, metavar="N", help="keep only the N best of them all")
    add("--format", choices=("tsv", "cafa"), default="tsv")
    add("--no-reasons", dest="reasons", action="store_false", help="leave out the last two columns")
    add("--out", metavar="FILE", help="default: standard output")
    add("--report", metavar="HTML", help="also write a page to search")
    predict.set_defaults(run=_predict)
    return predict


def _add_evaluate(jobs: "argparse._SubParsersAction") -> argparse.ArgumentParser:
    evaluate = jobs.add_parser("evaluate", help="score a model against a later release")
    add = evaluate.add_argument
    add("--model", required=True)
    later = evaluate.add_mutually_exclusive_group(required=True)
    later.add_argument("--later", metavar="GAF", help=_ANNOTATIONS)
    later.add_argument("--dataset", choices=("worm",), help="embedded: C. elegans in 2019")
    add("--protocol", choices=("novel", "paper", "cafa"), default="novel", help="default: novel")
    add("--scenario", choices=("1", "2.1", "2.2"), default="1", help="for --protocol paper")
    add("--evidence", type=_commas, default=(), help=f"score on: {_EVIDENCE}")
    add("--predictions", metavar="FILE", help="for --protocol cafa: score this file instead")
    add("--out", metavar="FILE", help="default: standard output")
    evaluate.set_defaults(run=_evaluate)
    return evaluate


def _commas(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def _depth(text: str) -> int | None:
    if text != "all" and not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number, or all")
    return None if text == "all" else int(text)


def _train(args: argparse.Namespace) -> None:
    from leads_jax import go
    from leads_jax.datasets import worm
    from leads_jax.formats.output import check_outputs

    require(
        bool(args.ontology) == bool(args.annotations),
        "give --ontology with --annotations, or --dataset alone",
    )
    given = {name: getattr(args, name) for name in _TRANSE_FLAGS if name in args}
    for name in given:
        needed = "transe-tpr" if name.startswith("tpr") else "transe"
        require(
            args.method.startswith(needed), f"--{name.replace('_', '-')} needs --method {needed}"
        )
    lasts = args.method == "ranker" or args.method.startswith("transe")
    require(lasts or not args.checkpoint, f"--method {args.method} has no run to checkpoint")
    settings = go.Settings(args.method, args.evidence, args.seed, **given)
    check_outputs([args.out, args.checkpoint], [args.ontology, args.annotations])
    use_compilation_cache()
    ontology = go.read_ontology(args.ontology or worm.ONTOLOGY)
    release = go.read_release(args.annotations or worm.EARLIER, ontology, args.taxon)
    with progress("training") as report:
        go.train(release, settings, go.Hooks(report, given_checkpoint(args))).save(args.out)


def _predict(args: argparse.Namespace) -> None:
    from leads_jax import go
    from leads_jax.formats.output import check_outputs
    from leads_jax.formats.predictions import read_gene_list
    from leads_jax.go.suggestions import Question
    from leads_jax.workflows.go_suggestions import write_suggestions

    check_outputs([args.out, args.report], [args.model, args.genes, args.annotations])
    genes = args.gene + (read_gene_list(args.genes) if args.genes else [])
    use_compilation_cache()
    model, annotations = go.load(args.model), None
    if args.annotations:
        annotations = go.read_release(args.annotations, model.release.ontology, args.taxon)
    question = Question(genes or None, args.term, args.top, args.best, annotations)
    with progress("genes") as report:
        write_suggestions(model, question, args.out, args.format, args.reasons, args.report, report)


def _evaluate(args: argparse.Namespace) -> None:
    import polars as pl

    from leads_jax import go
    from leads_jax.datasets import worm
    from leads_jax.formats.output import check_outputs, write_table

    check_outputs([args.out], [args.model, args.later, args.predictions])
    if not args.predictions:
        use_compilation_cache()
    model = go.load(args.model)
    results = go.evaluate(
        model,
        go.read_release(args.later or worm.LATER, model.release.ontology, args.taxon),
        args.protocol,
        evidence=args.evidence,
        scenario=args.scenario,
        predictions=args.predictions,
    )
    write_table(results.with_columns(pl.col(pl.Float64).round(4)), args.out)
