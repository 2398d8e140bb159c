"""The flags that change leADS's settings, for commands and experiments."""

import argparse
from typing import Any

ACQUISITIONS = "entropy, mi, vr, npsp, bernoulli-entropy, bernoulli-mi, balanced, random or full"
_FLAGS: dict[str, tuple[str, type, str]] = {
    "members": ("--members", int, "the size of the ensemble"),
    "rounds": ("--rounds", int, "rounds of training and selection"),
    "epochs": ("--epochs", float, "passes over the subset in each round"),
    "batch_size": ("--batch-size", int, "genomes in a step"),
    "fraction": ("--fraction", float, "the share of genomes to keep, from 0 to 1"),
    "member_share": ("--member-share", float, "the share of the subset that a member sees"),
    "labels": ("--label-sample", int, "pathways that a member draws for each batch"),
    "k": ("--k", int, "the top k of vr and npsp"),
    "l21": ("--l21", float, "the weight of the L2,1 penalty (lambda)"),
    "groups": ("--groups", str, "one L2,1 norm per 'label' or per 'feature'"),
    "l1": ("--l1", float, "the weight of the L1 penalty"),
    "ridge": ("--ridge", float, "the weight of the squared penalty"),
    "learning_rate": ("--learning-rate", float, "the peak step size"),
}


def add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("leADS settings")
    group.add_argument(
        "--preset",
        choices=("paper", "table1", "plain", "guided"),
        help="the paper's two, or one model on all the data ('guided' suits --definitions)",
    )
    for field, (flag, kind, text) in _FLAGS.items():
        metavar = {int: "N", float: "X"}.get(kind, "NAME")
        group.add_argument(flag, type=kind, dest=f"set_{field}", metavar=metavar, help=text)


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    values = {field: getattr(args, f"set_{field}") for field in _FLAGS}
    return {field: value for field, value in values.items() if value is not None}
