"""`leads-jax download`."""

import argparse
import logging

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
    go = names.add_parser("go", help="the Gene Ontology and an organism's annotations, by date")
    go.add_argument("--date", required=True, metavar="YYYY-MM-DD", help="the release's date")
    go.add_argument(
        "--organism",
        required=True,
        help="chicken, cow, dog, human, pig, or a GAF's name in the release, such as sgd",
    )
    go.add_argument("--server", metavar="URL", help="a mirror of release.geneontology.org")
    go.set_defaults(run=_download_release)


def _download_group(args: argparse.Namespace) -> None:
    from leads_jax.datasets.download import fetch_group

    print(*fetch_group(args.group), sep="\n")


def _download_release(args: argparse.Namespace) -> None:
    from leads_jax.datasets.go_release import LICENCE, RELEASES, fetch_release

    paths = fetch_release(args.date, args.organism, (args.server or RELEASES).rstrip("/"))
    logging.getLogger(__name__).info("Licence: %s", LICENCE)
    print(*paths, sep="\n")
