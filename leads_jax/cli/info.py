"""`leads-jax info`."""

import argparse
from collections.abc import Iterator, Mapping
from typing import Any


def add_commands(commands: "argparse._SubParsersAction") -> None:
    info = commands.add_parser("info", help="describe a model file")
    info.add_argument("model", metavar="MODEL")
    info.set_defaults(run=_info)


def _info(args: argparse.Namespace) -> None:
    from leads_jax.formats.digest import file_sha256
    from leads_jax.formats.model_file import load_model

    model = load_model(args.model)
    digest = file_sha256(args.model)
    facts = {"kind": model.kind, "format version": model.version, "sha256": digest}
    print(*_lines(facts | model.meta.get("summary", {})), sep="\n")


def _lines(facts: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in facts.items():
        if isinstance(value, Mapping):
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent}{name}: {value}"
