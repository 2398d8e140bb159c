"""paprica's RefSeq genomes (Bowman lab, 2021), with the pathways that PathoLogic predicted."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from leads_jax.datasets.download import fetch
from leads_jax.datasets.genomes import Genomes
from leads_jax.errors import require
from leads_jax.formats.counts import CountTable, match_samples, read_ec_table, read_label_table
from leads_jax.formats.definitions import plain_name
from leads_jax.formats.matrix import merge_columns, stack_tables
from leads_jax.formats.names import some
from leads_jax.formats.table import open_source

log = logging.getLogger(__name__)

DOMAINS = ("bacteria", "archaea")
CREDIT = "paprica (Bowman lab), CC BY-NC 4.0: for non-commercial use only"

# Names that MetaCyc has changed since paprica's runs.
_FORMER_NAMES = {
    "cis-genanyl-coa degradation": "PWY-6672",
    "homospermidine biosynthesis": "PWY-5907",
    "nad/nadp-nadh/nadph cytosolic interconversion (yeast)": "PWY-7268",
    "udp-α-d-glucose biosynthesis i": "PWY-7343",
}


def load_paprica(domains: Sequence[str] = DOMAINS) -> Genomes:
    """The genomes of `domains` that have any EC, sorted by accession within each domain.

    About 1,300 rows have every count multiplied, so presence is more reliable than the count.
    """
    require(domains and set(domains) <= set(DOMAINS), f"the domains are {' and '.join(DOMAINS)}")
    log.info("Using %s", CREDIT)
    ids = _pathway_ids(fetch("paprica_pathways.col"), fetch("gapseq_meta_pwy.tbl"))
    parts = [_load_domain(domain, ids) for domain in dict.fromkeys(domains)]
    ecs, labels, genomes = zip(*parts, strict=True)
    return Genomes(stack_tables(ecs), stack_tables(labels), pl.concat(genomes))


def _load_domain(domain: str, ids: dict[str, str]) -> Genomes:
    tables = ("terminal_ec", "terminal_paths", "genome_data.final")
    ec_path, label_path, genome_path = (fetch(f"paprica_{domain}_{t}.csv.gz") for t in tables)
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(read_label_table, label_path)
        ecs, labels = match_samples(read_ec_table(ec_path), pending.result())

    rows = sorted(np.flatnonzero(np.diff(ecs.values.indptr)), key=ecs.samples.__getitem__)
    samples = [ecs.samples[row] for row in rows]
    names = [ids.get(_name_key(name)) for name in labels.columns]
    unknown = [name for name, found in zip(labels.columns, names, strict=True) if not found]
    log.info(
        "paprica %s: left out %d genomes with no EC, and %d names that fit no single pathway (%s)",
        *(domain, len(ecs.samples) - len(rows), len(unknown), some(unknown)),
    )
    labels = merge_columns(samples, names, labels.values[rows])
    labels.values.data[:] = 1
    genomes = _genomes(genome_path, samples).with_columns(domain=pl.lit(domain))
    return Genomes(CountTable(samples, ecs.columns, ecs.values[rows]), labels, genomes)


def _pathway_ids(*tables: Path) -> dict[str, str]:
    """MetaCyc ids by name, from the first table that has the name, unless it gives several."""
    ids: dict[str, set[str]] = {name: {key} for name, key in _FORMER_NAMES.items()}
    for path in tables:
        found = defaultdict(set)
        for _, key, name in open_source(path).columns(key=0, name=1).iter_rows():
            found[_name_key(name or "")].add(key.strip("|"))
        ids = found | ids
    return {name: min(keys) for name, keys in ids.items() if len(keys) == 1}


def _name_key(name: str) -> str:
    return plain_name(name).lower()


def _genomes(path: Path, samples: list[str]) -> pl.DataFrame:
    source = open_source(path)
    column = source.layout.column
    known = source.columns(genome=column("assembly_accession"), organism=column("organism_name"))
    words = pl.col("organism").str.replace_all(r"^Candidatus |[\[\]']", "").str.split(" ")
    return (
        pl.DataFrame({"genome": samples})
        .join(known.drop("line").unique("genome"), on="genome", how="left", maintain_order="left")
        .with_columns(genus=words.list.first(), species=words.list.head(2).list.join(" "))
    )
