"""The `leads-jax` command. Subcommands import their work lazily, so `--help` needs no JAX."""

import argparse
from collections.abc import Sequence

from leads_jax import __version__
from leads_jax.cli import download, go, info, kg, pathways
from leads_jax.cli.runtime import Parser, run


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="leads-jax",
        description="Predict metabolic pathways and missing Gene Ontology annotations.",
    )
    parser.add_argument("--version", action="version", version=f"leads-jax {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (pathways, go, kg, download, info):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    return run(lambda: args.run(args))
