"""`leads-jax kg`."""

import argparse
import logging
from dataclasses import fields, replace
from pathlib import Path

from leads_jax.cli.checkpoint_flags import add_checkpoint, given_checkpoint
from leads_jax.cli.runtime import progress, use_compilation_cache
from leads_jax.errors import require

_TRIPLES = "a table of head, relation and tail"


def add_commands(commands: "argparse._SubParsersAction") -> None:
    group = commands.add_parser("kg", help="TransE on any head, relation, tail files")
    jobs = group.add_subparsers(required=True, metavar="COMMAND")

    train = jobs.add_parser("train", help="train a model")
    train.add_argument("--train", required=True, metavar="FILE", help=_TRIPLES)
    train.add_argument("--valid", metavar="FILE", help="held-out triples, for early stopping")
    train.add_argument("--out", required=True, metavar="MODEL")
    train.add_argument("--seed", type=int, default=0)
    add_checkpoint(train)
    _add_settings(train)
    train.set_defaults(run=_train)

    evaluate = jobs.add_parser("evaluate", help="filtered MRR, mean rank and Hits@k")
    evaluate.add_argument("--model", required=True)
    evaluate.add_argument("--test", required=True, metavar="FILE", help=_TRIPLES)
    evaluate.add_argument(
        "--known", nargs="+", default=[], metavar="FILE", help="more true triples to filter out"
    )
    evaluate.add_argument("--out", metavar="FILE", help="default: standard output")
    evaluate.set_defaults(run=_evaluate)

    predict = jobs.add_parser("predict", help="the likeliest new heads or tails")
    predict.add_argument("--model", required=True)
    asked = predict.add_mutually_exclusive_group(required=True)
    asked.add_argument(
        "--query",
        nargs=3,
        action="append",
        metavar=("HEAD", "RELATION", "TAIL"),
        help="a triple with '?' as its head or tail",
    )
    asked.add_argument("--queries", metavar="FILE", help="a table of such triples")
    predict.add_argument("--top", type=int, default=10, help="answers per query (default: 10)")
    predict.add_argument("--out", metavar="FILE", help="default: standard output")
    predict.set_defaults(run=_predict)


def _add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS).add_argument
    switch = argparse.BooleanOptionalAction
    add("--dim", type=int, help="dimensions")
    add("--norm", type=int, choices=(1, 2), help="L1 or L2 distance")
    add("--loss", choices=("softmax", "margin"))
    add("--negatives", type=int, help="per batch for softmax, per triple for margin")
    add("--self-negative", type=float, help="weight of the query's own entity as a negative")
    add("--margin", type=float)
    add("--corrupt", choices=("both", "tail"), help="which ends the model learns to find")
    add("--reciprocal", action=switch, help="learn a vector for each inverse relation")
    add("--radius", type=float, help="keep entities at this length")
    add("--penalty", type=float, help="weight of the entities' squared lengths")
    add("--init-scale", type=float, help="standard deviation of the first weights")
    add("--batch", type=int)
    add("--learning-rate", type=float)
    add("--decay", action=switch, help="lower the rate from epoch to epoch")
    add("--epochs", type=int)
    add("--validate-every", type=int, metavar="EPOCHS")
    add("--patience", type=int, help="validations with no gain before stopping")


def _train(args: argparse.Namespace) -> None:
    from leads_jax import kg
    from leads_jax.embedding import Settings
    from leads_jax.formats.output import check_outputs

    check_outputs([args.out, args.checkpoint], [args.train, args.valid])
    given = {f.name: getattr(args, f.name) for f in fields(Settings) if f.name in args}
    settings = replace(kg.DEFAULTS[given.get("loss", "softmax")], **given)
    unused = "margin" if settings.loss == "softmax" else "self_negative"
    require(unused not in given, f"--{unused.replace('_', '-')} is not for --loss {settings.loss}")
    use_compilation_cache()
    with progress("epochs") as report:
        model = kg.train(
            kg.read_triples(args.train),
            settings,
            valid=kg.read_triples(args.valid) if args.valid else None,
            seed=args.seed,
            checkpoint=given_checkpoint(args),
            progress=report,
        )
    replace(model, summary=model.summary | {"source": Path(args.train).name}).save(args.out)
    facts = ", ".join(f"{name} {value}" for name, value in model.summary.items())
    logging.getLogger(__name__).info("%s: %s", args.out, facts)


def _evaluate(args: argparse.Namespace) -> None:
    import polars as pl

    from leads_jax import kg
    from leads_jax.formats.output import check_outputs, write_table

    check_outputs([args.out], [args.model, args.test, *args.known])
    use_compilation_cache()
    known = [kg.read_triples(path) for path in args.known]
    metrics = kg.evaluate(kg.load(args.model), kg.read_triples(args.test), known)
    write_table(pl.DataFrame({name: round(value, 4) for name, value in metrics.items()}), args.out)


def _predict(args: argparse.Namespace) -> None:
    import polars as pl

    from leads_jax import kg
    from leads_jax.formats.output import check_outputs, write_table
    from leads_jax.formats.triples import COLUMNS

    check_outputs([args.out], [args.model, args.queries])
    use_compilation_cache()
    if args.query:
        queries = pl.DataFrame(args.query, COLUMNS, orient="row")
    else:
        queries = kg.read_triples(args.queries)
    write_table(kg.predict(kg.load(args.model), queries, args.top), args.out)
