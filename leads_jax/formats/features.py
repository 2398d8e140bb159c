"""ECs from annotated sequences: GFF, GenBank and PathoLogic files.

Each reader gives a row per feature: `gene`, and `text`, which lists its ECs or reaction ids.
"""

import io
from collections import deque
from collections.abc import Iterator
from urllib.parse import unquote

import polars as pl

from leads_jax.errors import InputError, require
from leads_jax.formats.records import read_records
from leads_jax.formats.table import Source, data_blocks, split_rows

_ANNOTATORS = {
    "bakta": ("Annotated with Bakta",),
    "eggnog": (";em_target=",),
    "prokka": ("Annotated using prokka", "eC_number=", "\tprokka\t", "\tProdigal:"),
    "refseq": ("\tRefSeq\t", "REFSEQ", "Prokaryotic Genome Annotation Pipeline"),
}
_GENES = pl.Schema({"gene": pl.String, "text": pl.String})
# Only keys and cross-references count: a product's name may mention another enzyme's number.
_GFF_ECS = (
    r'(?i)(?:^"?|; ?)(?:ec_number|ec|em_ec)[= ][^;]*'
    r'|(?:^"?|; ?)(?:db_?xref|ontology_term)=[^;]*\b(?:EC|KEGG_ENZYME)(?::|%3A)[^;]*'
)


def find_annotator(source: Source) -> str | None:
    """The program that wrote a GFF or GenBank file, if the file tells."""
    top = source.top[: 1 << 20]
    return next((name for name, marks in _ANNOTATORS.items() if any(m in top for m in marks)), None)


def read_gff(source: Source) -> pl.DataFrame:
    layout, parts = source.layout._replace(width=9), []
    for text, line in data_blocks(_before_sequences(source), layout, source.path):
        rows = split_rows(text, line, layout, source.path).select("line", "f7", text="f8")
        source.refuse(rows.filter(pl.col("f7").is_null()), "fewer than GFF's 9 fields")
        parts.append(rows.lazy())

    def attribute(key: str) -> pl.Expr:
        return pl.col("text").str.extract(rf'(?-u:\b){key}(?:=| "+)([^;"]+)')

    # The parts of a spliced gene share its locus tag or id.
    names = map(attribute, ("locus_tag", "ID", "Parent", "gene_id"))
    values = pl.col("text").str.extract_all(_GFF_ECS).list.join("").replace("", None)
    values = values.str.replace_all("(?i)%2C", ",").str.replace_all("(?i)%3A|%20", ":")
    genes = (
        pl.concat(parts)
        .select(
            gene=pl.coalesce(*names, pl.format("line {}", "line")).str.strip_chars(),
            text=values.str.replace_all(
                r'(?i)(?:^"?|;) ?(?:ec_number|ec|em_ec)[= ]|KEGG_ENZYME:|\bEC:+|"', ","
            ).str.replace_all(r"(?i);? ?(?:db_?xref|ontology_term)=|[^,=]*:[^,;]*", ","),
        )
        .collect()
    )
    if genes["gene"].str.contains("%", literal=True).any():
        genes = genes.with_columns(gene=pl.Series(list(map(unquote, genes["gene"]))))
    return genes


def _before_sequences(source: Source) -> Iterator[str]:
    for block in source.blocks:
        end = 0 if block.startswith(">") else block.find("\n>") + 1 or len(block)
        yield block[:end]
        if end < len(block):
            deque(source.blocks, 0)  # Read on, so that a damaged archive is noticed.


def read_genbank(source: Source) -> pl.DataFrame:
    import gb_io

    text = source.whole_text()
    text = text[text.find("LOCUS") :].rstrip("`\n\t ")
    require(text.endswith("//"), f"{source.path}: the file ends inside a record (no //)")
    text = "\n".join(filter(None, map(str.rstrip, text.split("\n"))))
    rows = []
    try:
        for record in gb_io.iter(io.BytesIO(text.encode() + b"\n")):
            for number, feature in enumerate(record.features, 1):
                pairs = [(entry.key, entry.value or "") for entry in feature.qualifiers]
                found = dict(pairs)
                ecs = [
                    value.replace("\n", " ")
                    for key, value in pairs
                    if key.lower() == "ec_number"
                    or (key == "db_xref" and value[:3].upper() == "EC:")
                ]
                name = found.get("locus_tag") or found.get("protein_id") or found.get("gene")
                if name or ecs:
                    rows.append((name or f"{record.name}:{number}", ",".join(ecs)))
    except (ValueError, OSError, RuntimeError) as error:
        cause = str(error).splitlines()[0][:120]
        raise InputError(f"{source.path}: not valid GenBank ({cause})") from error
    return pl.DataFrame(rows, _GENES, orient="row")


def read_pf(source: Source) -> pl.DataFrame:
    rows = [
        (
            record.get("ID", record.get("NAME", [f"record {number}"]))[0],
            ",".join(record.get("EC", []) + record.get("METACYC", [])),
        )
        for number, record in enumerate(read_records(source), 1)
    ]
    return pl.DataFrame(rows, _GENES, orient="row")
