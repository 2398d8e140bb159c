"""From GO to pathways and back, through the EC numbers that GO's function terms refer to."""

import logging
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from leads_jax import go
from leads_jax.errors import require
from leads_jax.formats.ec import parse_ec
from leads_jax.formats.enzymes import Enzymes
from leads_jax.formats.matrix import from_long
from leads_jax.formats.names import sample_name
from leads_jax.formats.text import FilePath
from leads_jax.go.ranking import best_genes
from leads_jax.go.suggestions import scorable_terms

log = logging.getLogger(__name__)

_PARTIAL = pl.col("ec").str.ends_with("-")


def enzyme_terms(ontology: go.Ontology) -> pl.DataFrame:
    """Each live `term`, by number, with each canonical `ec` that it refers to."""
    written = ontology.tables.enzymes
    ecs = [parse_ec(text.rstrip(";, ")) for text in written["ec"]]
    found = pl.DataFrame(
        {"term": ontology.index(written["term"]), "ec": ecs}, {"term": pl.Int32, "ec": pl.String}
    )
    if malformed := found["ec"].null_count():
        log.info("%s: %d malformed EC cross-references left out", ontology.tables.source, malformed)
    return found.drop_nulls().unique().sort("term", "ec")


def gene_enzymes(release: go.Release) -> pl.DataFrame:
    """Each `gene` id with each `ec`. Only full numbers follow the True Path Rule."""
    terms, found = enzyme_terms(release.ontology), []
    for annotations, kind in ((release.implied, ~_PARTIAL), (release.direct, _PARTIAL)):
        wanted = terms.filter(kind)
        genes, columns = annotations[:, wanted["term"].to_numpy()].nonzero()
        found.append(pl.DataFrame([release.ids.gather(genes), wanted["ec"].gather(columns)]))
    return pl.concat(found).unique().sort("ec", "gene")


def read_gaf_genome(gaf: FilePath, ontology: FilePath | go.Ontology) -> Enzymes:
    """A file of GO annotations as one genome, named after the file."""
    ontology = ontology if isinstance(ontology, go.Ontology) else go.read_ontology(ontology)
    require(len(ontology.tables.enzymes), f"{ontology.tables.source}: has no EC cross-references")
    name = Path(sample_name(Path(gaf)))
    sample = name.stem if name.suffix.lower() in (".gaf", ".gpad", ".gpa") else name.name
    genes = gene_enzymes(go.read_release(gaf, ontology))
    genes = genes.with_columns(sample=pl.lit(sample)).select("sample", "ec", "gene")
    samples = pl.DataFrame(
        [(sample, str(gaf), "gaf", None)],
        dict.fromkeys(("sample", "file", "format", "annotator"), pl.String),
        orient="row",
    )
    counts = from_long([sample], genes.select("sample", column="ec", value=1))
    return Enzymes(counts, samples, genes)


def candidate_genes(go_model: go.Model, ecs: Iterable[str], top: int = 10) -> pl.DataFrame:
    """The `top` genes likeliest to supply each EC: `ec`, `gene`, `symbol`, `score`, best first.

    An EC that the model cannot score through any term has no rows, and `ec` is as it was given.
    """
    release, names = go_model.release, sorted(set(ecs))
    asked = pl.DataFrame(
        {"given": names, "ec": map(parse_ec, names)}, {"given": pl.String, "ec": pl.String}
    )
    terms = enzyme_terms(release.ontology).join(asked, "ec")
    terms = terms.filter(scorable_terms(go_model)[terms["term"].to_numpy()])
    found = pl.DataFrame(schema={"gene": pl.Int32, "term": pl.Int32, "score": pl.Float32})
    if len(terms):
        found = best_genes(go_model, release, terms["term"].unique().sort().to_numpy(), top)
    found = found.join(terms, "term").group_by("given", "gene").agg(pl.max("score"))
    found = found.sort("given", "score", "gene", descending=[False, True, False])
    found = found.filter(pl.int_range(pl.len()).over("given") < top)
    genes = release.genes[found["gene"]]
    return found.select(pl.col("given").alias("ec"), genes["gene"], genes["symbol"], "score")
