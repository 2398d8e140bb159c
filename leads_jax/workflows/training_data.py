"""What a pathway model is trained on: a named data set or the user's files, with their sources."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from leads_jax.datasets import paprica, simulated
from leads_jax.datasets.download import at_hand, fetch, manifest
from leads_jax.errors import require
from leads_jax.formats.counts import read_ec_table, read_label_table
from leads_jax.formats.definitions import read_definitions, read_equations, read_transfers
from leads_jax.formats.digest import file_sha256
from leads_jax.formats.text import FilePath
from leads_jax.formats.vectors import read_ec_vectors
from leads_jax.hooks import Progress

log = logging.getLogger(__name__)

DEFINITIONS, TRANSFERS = "gapseq_meta_pwy.tbl", "e2p2_ec_transfers.tsv"
_EQUATIONS = "modelseed_metacyc_reactions.tsv"


def gather(
    dataset: str | None = None,
    ec: FilePath | None = None,
    labels: FilePath | None = None,
    definitions: FilePath | None = None,
    transfers: FilePath | None = None,
) -> dict[str, Any]:
    """Keyword arguments for `pathways.train`.

    A data set brings its own definitions. `definitions` may be "gapseq", to download those.
    Without `transfers`, ENZYME's are used if anything else is downloaded or they are at hand.
    """
    require((ec is None) == (labels is None), "give both --ec and --labels")
    require(not (dataset and ec), "give either --dataset, or --ec and --labels")
    require(dataset or ec or definitions, "give --dataset, --ec with --labels, or --definitions")
    found: dict[str, Any] = {}
    sources: dict[str, str] = {}
    online = dataset == "paprica" or (definitions == "gapseq" and not os.path.exists("gapseq"))
    if online and definitions in (None, "gapseq"):
        definitions = fetch(DEFINITIONS)
    if not transfers and dataset != "simulated":
        beside = Path(definitions).parent / TRANSFERS if definitions else None
        if online or at_hand(TRANSFERS):
            transfers = fetch(TRANSFERS)
        elif beside and beside.is_file():
            transfers = beside
        else:
            log.warning(
                "Retired EC numbers are kept as they are. To update them, run "
                "`leads-jax download transfers` once, or give --transfers"
            )
    if dataset == "simulated":
        log.info("Using %s", simulated.CREDIT)
        data, found["definitions"] = simulated.simulate()
        found["ecs"], found["labels"], sources["genomes"] = data.ecs, data.labels, simulated.CREDIT
    elif dataset:
        require(dataset == "paprica", f"the data sets are simulated and paprica, not {dataset!r}")
        found["ecs"], found["labels"], _ = paprica.load_paprica()
        sources["genomes"] = (
            f"{paprica.CREDIT}; {describe(fetch('paprica_bacteria_terminal_ec.csv.gz'))}"
        )
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(read_definitions, definitions) if definitions else None
        if ec and labels:
            found["ecs"] = read_ec_table(ec)
            found["labels"] = read_label_table(labels, found["ecs"].samples)
        if pending:
            found["definitions"] = pending.result()
    if transfers:
        found["transfers"] = read_transfers(transfers)
    files = {"ECs": ec, "labels": labels, "definitions": definitions, "EC transfers": transfers}
    return found | {"sources": sources | {k: describe(v) for k, v in files.items() if v}}


def add_embeddings(
    inputs: dict[str, Any],
    source: FilePath,
    equations: FilePath | None,
    seed: int,
    progress: Progress | None,
) -> dict[str, Any]:
    """Add EC vectors from a file, or, if `source` is "pathway2vec", learn them."""
    if source == "pathway2vec":
        from leads_jax.pathways.pathway2vec import embed_ecs

        require(inputs.get("definitions"), "pathway2vec needs --definitions")
        equations = equations or fetch(_EQUATIONS)
        vectors = embed_ecs(
            inputs["definitions"], read_equations(equations), seed=seed, progress=progress
        )
        origin = f"pathway2vec on {describe(equations)}"
    else:
        vectors, origin = read_ec_vectors(source), describe(source)
    return inputs | {"embeddings": vectors, "sources": inputs["sources"] | {"embeddings": origin}}


def describe(path: FilePath) -> str:
    """A file's name and hash, and its address and licence if it is a known download."""
    if not os.path.isfile(path):
        return "a stream"
    digest = file_sha256(path)
    for entry in manifest().values():
        if entry.sha256 == digest:
            return f"{entry.url} ({entry.licence})"
    return f"{Path(path).name} (SHA-256 {digest})"
