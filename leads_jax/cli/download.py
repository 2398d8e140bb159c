"""`leads-jax download`."""

import argparse

_GROUPS = {
    "paprica": "genomes with their ECs and pathways (non-commercial licence)",
    "definitions": "MetaCyc pathway definitions, from gapseq",
    "transfers": "transferred EC numbers, from ENZYME",
    "equations": "reaction equations, for pathway2vec",
    "all": "all of the above",
}


def add_commands(commands: "argparse._SubParsersAction") -> None:
    parser = commands.add_parser(
        "download",
        help="fetch data, and print where it is",
        description="Fetch data into the cache ($LEADS_JAX_CACHE) and print each file's path."
        " Files in the folder $LEADS_JAX_DATA are used first.",
    )
    names = parser.add_subparsers(required=True, metavar="NAME")
    for group, content in _GROUPS.items():
        names.add_parser(group, help=content).set_defaults(run=_download_group, group=group)


def _download_group(args: argparse.Namespace) -> None:
    from leads_jax.datasets.download import fetch_group

    print(*fetch_group(args.group), sep="\n")
