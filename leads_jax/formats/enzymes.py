"""Enzymes from any mix of annotation files, count tables and folders of them."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import polars as pl

from leads_jax.errors import InputError, require
from leads_jax.formats import features, gene_tables
from leads_jax.formats.counts import ec_counts, enzyme_column, is_gene_list
from leads_jax.formats.ec import parse_enzyme, split_ecs
from leads_jax.formats.folders import Genome, find_genomes, is_annotation, settle_names
from leads_jax.formats.matrix import CountTable, from_long, stack_tables
from leads_jax.formats.names import check_samples, some
from leads_jax.formats.table import open_source
from leads_jax.formats.text import FilePath, WrongKindError
from leads_jax.hooks import Progress

log = logging.getLogger(__name__)

_READERS = {
    "gff": features.read_gff,
    "genbank": features.read_genbank,
    "pf": features.read_pf,
    "prokka": gene_tables.read_prokka,
    "bakta": gene_tables.read_bakta,
    "eggnog": gene_tables.read_eggnog,
    "dram": gene_tables.read_dram,
    "kofamscan": gene_tables.read_kofamscan,
}
_GENES = pl.Schema(dict.fromkeys(("sample", "gene", "text"), pl.String))
_SAMPLES = pl.Schema(dict.fromkeys(("sample", "file", "format", "annotator"), pl.String))


class Enzymes(NamedTuple):
    counts: CountTable  # by canonical EC number or MetaCyc reaction id
    samples: pl.DataFrame  # sample, file, format, annotator; in the order of `counts`
    genes: pl.DataFrame  # sample, ec, gene; only for inputs that name their genes


class _File(NamedTuple):
    path: Path
    format: str
    annotator: str | None
    samples: list[str]  # empty if the file does not name them
    content: CountTable | pl.DataFrame  # counts, or the genes that have ECs

    def is_empty(self) -> bool:
        return isinstance(self.content, pl.DataFrame) and self.content.is_empty()


def read_enzymes(
    paths: FilePath | Sequence[FilePath],
    split: str | None = None,
    progress: Progress | None = None,
) -> Enzymes:
    """Read files and folders, of any supported format, into one table.

    A file is one sample, named after it, unless it names its samples or `split` is given: a
    regular expression whose first group, or whole match, takes the sample from each gene's name.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    try:
        pattern = re.compile(split) if split else None
    except re.error as error:
        raise InputError(f"{split!r} is not a regular expression: {error}") from error
    files = _read_all(paths, pattern, progress)

    rows = [(sample, str(f.path), f.format, f.annotator) for f in files for sample in f.samples]
    names = [row[0] for row in rows]
    check_samples(names, lambda position: rows[position][1])
    frames = [file.content for file in files if isinstance(file.content, pl.DataFrame)]
    genes = _parse_genes(pl.concat([pl.DataFrame(schema=_GENES), *frames]))
    tables = [file.content for file in files if isinstance(file.content, CountTable)]
    if frames:
        listed = [sample for sample, _, kind, _ in rows if kind != "counts"]
        hits = genes.select("sample", column="ec", value=1)
        tables.append(from_long(listed, hits))
    counts = stack_tables(tables)
    if counts.samples != names:
        row = {sample: position for position, sample in enumerate(counts.samples)}
        counts = CountTable(names, counts.columns, counts.values[[row[name] for name in names]])

    kinds = ", ".join(f"{n} {kind}" for kind, n in Counter(f.format for f in files).items())
    log.info("Read %d samples and %d distinct enzymes (files: %s)", *counts.values.shape, kinds)
    return Enzymes(counts, pl.DataFrame(rows, _SAMPLES, orient="row"), genes.drop_nulls("gene"))


def _read_all(
    paths: Sequence[FilePath],
    pattern: re.Pattern[str] | None,
    progress: Progress | None,
) -> list[_File]:
    """One file for each genome, with its samples named."""
    require(paths, "no input files")
    genomes, passed = find_genomes(paths)
    found: list[tuple[Genome, _File]] = []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        results = pool.map(lambda genome: _read_best(genome, pattern), genomes)
        for done, (genome, file) in enumerate(zip(genomes, results, strict=True), 1):
            if file:
                found.append((genome, file))
            if progress:
                progress(done, len(genomes))
    # A gene caller's GFF often lies beside the annotations of its genes.
    filled = {(file.path.parent, genome.name) for genome, file in found if not file.is_empty()}
    found = [
        (genome, file)
        for genome, file in found
        if not (genome.in_folder and file.is_empty() and (file.path.parent, genome.name) in filled)
    ]
    used = {file.path for _, file in found}
    passed += [path for genome in genomes for path in genome.files if path not in used]
    for folder in filter(Path.is_dir, map(Path, paths)):
        has_files = any(path.is_relative_to(folder) for path in used)
        require(has_files, f"{folder}: no annotation file or table of ECs in this folder")
    if passed:
        endings = Counter(path.suffix or path.name for path in sorted(passed))
        log.info(
            "Passed over %d files that hold no ECs or repeat a genome: %s",
            *(len(passed), ", ".join(f"{n} {ending}" for ending, n in endings.items())),
        )
    names = settle_names([genome for genome, _ in found])
    return [_named(file, name) for (_, file), name in zip(found, names, strict=True)]


def _read_best(genome: Genome, pattern: re.Pattern[str] | None) -> _File | None:
    """The first of a genome's files that has ECs, or failing that the first that can be read."""
    best = None
    for path in genome.files:
        try:
            file = _read_file(path, pattern)
        except WrongKindError:
            if not genome.in_folder or is_annotation(path):
                raise
            continue
        if not file.is_empty():
            return file
        best = best or file
    return best


def _read_file(path: Path, pattern: re.Pattern[str] | None) -> _File:
    source = open_source(path)
    kind = source.layout.kind
    source.layout.expect(path, {*_READERS, "table"}, "a file of enzyme annotations")
    if kind == "table":
        position = enzyme_column(source)
        if position is None or not is_gene_list(source, position):
            table = ec_counts(source, position, "")
            return _File(path, "counts", None, [name for name in table.samples if name], table)
        kind, annotator, rows = "list", None, gene_tables.read_list(source, position)
    else:
        annotator = features.find_annotator(source) if kind in ("gff", "genbank", "pf") else kind
        rows = _READERS[kind](source)
    if pattern:
        samples = [_split(gene, pattern, path) for gene in rows["gene"]]
        rows = rows.with_columns(sample=pl.Series(samples, dtype=pl.String))
    elif kind == "kofamscan":
        log.info("%s: read as one genome; split it by gene name if it holds several", path)
    named = rows["sample"].unique(maintain_order=True).to_list() if "sample" in rows else []
    return _File(path, kind, annotator, named, rows.filter(~pl.col("text").is_in(["", "-"])))


def _split(gene: str | None, pattern: re.Pattern[str], path: Path) -> str:
    match = pattern.search(gene or "")
    sample = match and match[min(pattern.groups, 1)]
    if not sample:
        raise InputError(
            f"{path}: the pattern {pattern.pattern} finds no sample in the gene {gene}"
        )
    return sample


def _named(file: _File, name: str) -> _File:
    """The file, with `name` as its sample unless it names its own."""
    content, samples = file.content, file.samples or [name]
    if isinstance(content, CountTable):
        return file._replace(samples=samples, content=content._replace(samples=samples))
    sample = pl.col("sample") if file.samples else pl.lit(name)
    return file._replace(
        samples=samples, content=content.select(sample.alias("sample"), "gene", "text")
    )


def _parse_genes(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each gene and distinct enzyme. Each different text is parsed once."""
    pairs: list[tuple[str, str]] = []
    faults: dict[str, str] = {}
    for text in rows["text"].unique(maintain_order=True):
        entries = {entry: parse_enzyme(entry) for entry in split_ecs(text)}
        pairs += [(text, ec) for ec in dict.fromkeys(entries.values()) if ec]
        faults |= {entry: text for entry, ec in entries.items() if not ec}
    if faults:
        samples = rows.filter(pl.col("text").is_in(list(faults.values())))["sample"]
        log.warning(
            "Left out entries that are not EC numbers (%s) on %d genes of %s",
            *(
                some(list(faults)),
                len(samples),
                some(samples.unique(maintain_order=True).to_list()),
            ),
        )
    lookup = pl.DataFrame(pairs, {"text": pl.String, "ec": pl.String}, orient="row")
    genes = rows.join(lookup, on="text", maintain_order="left_right").select("sample", "ec", "gene")
    return genes.filter(pl.col("gene").is_null() | pl.struct(pl.all()).is_first_distinct())
