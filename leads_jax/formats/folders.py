"""Which files of a folder to read, so that each genome gives one sample."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from leads_jax.formats.names import sample_name
from leads_jax.formats.text import FilePath

_COMPRESSED = r"(\.(gz|bz2|xz|zst))?$"
# Sequences, logs and by-products, which hold no ECs or repeat those of another file.
_BY_PRODUCTS = re.compile(
    r"\.(fa|faa|ffn|fna|fsa|fasta|fai|fq|fastq|sqn|tbl|err|log|val|json|png|svg|pdf|html|md|embl"
    r"|xlsx?|hits|orthologs|seed_orthologs|(hypotheticals|inference)\.tsv|emapper\.\w+\.gff)"
    + _COMPRESSED,
    re.IGNORECASE,
)
_PREFERRED = [r"\.gff3?", r"\.(gbff|gbk|gbf|gb|genbank)", r"\.(annotations|pf)"]
_DEFAULT_NAME = re.compile(r"PROKKA_\d{8}|genomic")


class Genome(NamedTuple):
    """The files that may hold one genome, best first, and the name for its sample."""

    name: str
    files: list[Path]
    in_folder: bool


def is_annotation(path: Path) -> bool:
    """Whether a file's name promises annotations, so that failing to read it is an error."""
    return _rank(path) < len(_PREFERRED)


def find_genomes(paths: Sequence[FilePath]) -> tuple[list[Genome], list[Path]]:
    """The genomes among files and folders, and the files passed over for their names."""
    genomes, passed = [], []
    for path in map(Path, paths):
        if not path.is_dir():
            genomes.append(Genome(sample_name(path), [path], False))
            continue
        groups = defaultdict(list)
        for file in _walk(path, set()):
            if _BY_PRODUCTS.search(file.name):
                passed.append(file)
            else:
                groups[file.parent, sample_name(file), ".emapper" in file.name].append(file)
        genomes += [Genome(key[1], sorted(files, key=_rank), True) for key, files in groups.items()]
    return genomes, passed


def settle_names(genomes: Sequence[Genome]) -> list[str]:
    """Each genome's name: its folder's where it is alone there and its file's tells nothing."""
    folders = [Path(os.path.abspath(genome.files[0])).parent for genome in genomes]
    per_folder, per_name = Counter(folders), Counter(genome.name for genome in genomes)
    names = []
    for genome, folder in zip(genomes, folders, strict=True):
        default = _DEFAULT_NAME.fullmatch(genome.name) and (genome.in_folder or len(genomes) > 1)
        shared = genome.in_folder and per_name[genome.name] > 1
        names.append(
            folder.name if per_folder[folder] == 1 and (default or shared) else genome.name
        )
    return names


def _rank(path: Path) -> int:
    matches = (re.search(ending + _COMPRESSED, path.name, re.IGNORECASE) for ending in _PREFERRED)
    return next((rank for rank, match in enumerate(matches) if match), len(_PREFERRED))


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Files at any depth, in order, through links but never twice; hidden ones are left alone."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            if path.is_file() or is_annotation(path):
                yield path
        elif path.resolve() not in seen:
            yield from _walk(path, seen)
