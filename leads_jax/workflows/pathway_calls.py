"""From annotation files to every output of `pathways predict`."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from leads_jax import pathways
from leads_jax.errors import require
from leads_jax.formats.enzymes import Enzymes
from leads_jax.formats.matrix import stack_tables
from leads_jax.formats.names import check_samples
from leads_jax.formats.output import open_output, write_table
from leads_jax.formats.table import open_source
from leads_jax.formats.text import FilePath
from leads_jax.hooks import Progress

MOST_IN_REPORT = 3000
_GO_KINDS = ("gaf", "gpad", "gene2go")


def read_genomes(
    paths: Sequence[FilePath],
    split: str | None = None,
    ontology: FilePath | None = None,
    progress: Progress | None = None,
) -> Enzymes:
    """As `read_enzymes`; given an `ontology`, each file of GO annotations is a genome too."""
    if not ontology:
        return pathways.read_enzymes(paths, split, progress)
    from leads_jax import go
    from leads_jax.workflows.enzyme_genes import read_gaf_genome

    terms = go.read_ontology(ontology)
    gafs = [p for p in paths if os.path.isfile(p) and open_source(p).layout.kind in _GO_KINDS]
    require(gafs, "an ontology is given, but no input is a file of GO annotations")
    parts = [read_gaf_genome(path, terms) for path in gafs]
    if others := [path for path in paths if path not in gafs]:
        parts.append(pathways.read_enzymes(others, split, progress))
    counts, samples, genes = zip(*parts, strict=True)
    table = pl.concat(samples)
    check_samples(table["sample"].to_list(), lambda row: table["file"][row])
    return Enzymes(stack_tables(counts), table, pl.concat(genes))


def with_candidates(
    blocks: Iterable[pathways.Prediction], go_model: FilePath, enzymes: Enzymes, top: int = 10
) -> Iterator[pathways.Prediction]:
    """Add `candidate_genes` to the calls of the GO model's organism: for each missing EC, the
    `top` genes likeliest to supply it."""
    from leads_jax import go
    from leads_jax.workflows.enzyme_genes import candidate_genes

    model = go.load(go_model)
    require(
        model.settings.method == "ranker",
        f"{go_model}: only GO's default method can name genes for an enzyme that no gene has",
    )
    known = pl.col("gene").is_in(model.release.ids.implode()).mean()
    samples = (
        enzymes.genes.group_by("sample").agg(known).filter(pl.col("gene") > 0.5)["sample"].to_list()
    )
    require(
        samples,
        f"{go_model}: this model knows few of the input's genes; is it of the same organism?",
    )
    for block in blocks:
        calls = block.calls.with_row_index("row")
        missing = calls.filter(pl.col("sample").is_in(samples))
        missing = missing.select("row", ec=pl.col("ecs_missing").str.split(",")).explode("ec")
        missing = missing.filter(~pl.col("ec").str.ends_with("-"))
        genes = (
            candidate_genes(model, missing["ec"], top)
            .group_by("ec")
            .agg(text=pl.coalesce("symbol", "gene").str.join("/"))
        )
        listed = (
            missing.join(genes, "ec", maintain_order="left")
            .group_by("row")
            .agg(candidate_genes=pl.format("{}:{}", "ec", "text").str.join(","))
        )
        calls = calls.join(listed, "row", "left", maintain_order="left").drop("row")
        yield block._replace(calls=calls)


def write_outputs(
    blocks: Iterable[pathways.Prediction],
    methods: Callable[[], Mapping[str, Any]],
    paths: Mapping[str, FilePath | None],
    matrix_values: str = "present",
) -> None:
    """Write the calls to `paths["out"]` block by block, and then whichever of `samples`, `matrix`,
    `methods` and `report` are named."""
    kept: list[pathways.Prediction] = []

    def calls() -> Iterator[pl.DataFrame]:
        for block in blocks:
            yield block.calls
            needed = block.calls
            if not paths.get("report"):
                needed = needed.filter(pl.col("present") & bool(paths.get("matrix")))
                needed = needed.select(*{"sample", "pathway", "present", matrix_values})
            kept.append(block._replace(calls=needed))

    write_table(calls(), paths.get("out"))
    whole = pathways.Prediction(*(pl.concat(part) for part in zip(*kept, strict=True)))
    if path := paths.get("samples"):
        write_table(whole.samples, path)
    if path := paths.get("matrix"):
        write_table(whole.matrix(matrix_values), path)
    if path := paths.get("methods"):
        with open_output(path) as stream:
            stream.write(json.dumps(methods(), indent=2, ensure_ascii=False).encode() + b"\n")
    if path := paths.get("report"):
        from leads_jax.report.pathways import write_report

        write_report(path, whole.calls, whole.samples, methods())
