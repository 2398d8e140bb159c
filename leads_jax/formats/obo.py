"""The tags of an OBO ontology that the True Path Rule and the reports need."""

from dataclasses import dataclass

import polars as pl

from leads_jax.errors import InputError, require
from leads_jax.formats.layout import find_layout
from leads_jax.formats.text import FilePath, read_text

_WANTED_LINE = (
    r"^\s*(?:\[|(?:id|name|namespace|default-namespace|data-version|date|is_a|alt_id|is_obsolete"
    r"|replaced_by):|relationship:\s*(?:part_of|BFO:0000050)\s|subset:\s*gocheck_do_not_annotate"
    r"|xref:\s*EC[: ])"
)
_TRAILER = r"\s+(?:!|\{[^{}]*=[^{}]*\}\s*(?:!|$)).*"


@dataclass(frozen=True)
class Obo:
    """An ontology as plain tables. Every `term`, `child` and `parent` is a live term."""

    terms: pl.DataFrame  # term, name, namespace, annotatable
    links: pl.DataFrame  # child, relation (is_a or part_of), parent; inside one namespace
    retired: pl.DataFrame  # id, term: null where an obsolete id has no single successor
    enzymes: pl.DataFrame  # term, ec: the cross-reference as it is written
    source: str
    version: str


def read_obo(path: FilePath) -> Obo:
    """Read an OBO file. Tags that are not needed are never parsed, so they cannot fail."""
    tags = _read_tags(path)
    header = dict(tags.filter(pl.col("stanza").is_null()).select("tag", "value").rows())
    tags = _name_terms(tags.filter(pl.col("stanza") == "[Term]"), path)
    by_tag = tags.partition_by("tag", as_dict=True)

    def values(tag: str, name: str, column: str = "word") -> pl.DataFrame:
        return by_tag.get((tag,), tags.clear()).select("term", pl.col(column).alias(name))

    obsolete = values("is_obsolete", "flag").filter(pl.col("flag") == "true").select("term")
    terms = values("id", "id").select("term").join(obsolete, on="term", how="anti")
    for column in (values("name", "name", "value"), values("namespace", "namespace")):
        terms = terms.join(column.unique("term", keep="first"), on="term", how="left")
    terms = terms.sort("term").with_columns(
        pl.col("name").fill_null("").str.replace_all(r"\\(.)", "$1"),
        pl.col("namespace").fill_null(header.get("default-namespace", "")),
        annotatable=~pl.col("term").is_in(values("subset", "subset")["term"].implode()),
    )
    require(len(terms), f"{path}: every term is obsolete")
    retired = _retired(terms, obsolete, values("alt_id", "id"), values("replaced_by", "successor"))
    enzymes = (
        values("xref", "ec", "value")
        .select(
            pl.col("term").replace(retired["id"], retired["term"]),
            pl.col("ec").str.extract(r'^([^"]*)').str.strip_chars(),
        )
        .drop_nulls()
    )
    version = (header.get("data-version") or header.get("date") or "").removeprefix("releases/")
    return Obo(terms, _links(tags, terms, retired, path), retired, enzymes, str(path), version)


def _read_tags(path: FilePath) -> pl.DataFrame:
    content = read_text(path)
    if "[Term]" not in content:
        find_layout(content, path).expect(path, {"obo"}, "an OBO ontology")
    text = pl.col("text")
    opens = text.str.starts_with("[")
    return (
        pl.scan_lines(content.encode(), name="text", row_index_name="line")
        .filter(text.str.contains(_WANTED_LINE))
        .with_columns(text.str.strip_chars().str.replace(_TRAILER, ""), pl.col("line") + 1)
        .with_columns(
            text.str.splitn(":", 2).struct.rename_fields(["tag", "value"]).struct.unnest(),
            stanza=pl.when(opens).then(text).forward_fill(),
            start=pl.when(opens).then("line").forward_fill(),
        )
        .with_columns(pl.col("value").str.strip_chars())
        .with_columns(word=pl.col("value").str.replace(r"^(?:part_of|BFO:0000050)\s+|\s.*", ""))
        .drop("text")
        .collect()
    )


def _name_terms(tags: pl.DataFrame, path: FilePath) -> pl.DataFrame:
    """Give each line the id of its stanza."""
    require(len(tags), f"{path}: the ontology has no [Term] stanza")
    tags = tags.filter(pl.col("tag").ne_missing("id") | (pl.col("word") != ""))
    ids = tags.filter(pl.col("tag") == "id")
    repeated = ids.filter(~pl.col("word").is_first_distinct())
    for line, term in repeated.select("line", "word").iter_rows():
        raise InputError(f"{path}, line {line}: {term} is defined twice")
    for line in ids.filter(~pl.col("start").is_first_distinct())["line"]:
        raise InputError(f"{path}, line {line}: a second id in one stanza")
    tags = tags.join(ids.select("start", term="word"), "start", "left", maintain_order="left")
    for line in tags.filter(pl.col("term").is_null())["start"]:
        raise InputError(f"{path}, line {line}: this [Term] has no id")
    return tags


def _retired(
    terms: pl.DataFrame, obsolete: pl.DataFrame, alternatives: pl.DataFrame, replaced: pl.DataFrame
) -> pl.DataFrame:
    live = set(terms["term"].to_list())
    successor = dict.fromkeys(obsolete["term"].to_list())
    successor |= dict(replaced.unique().filter(pl.col("term").is_unique()).rows())
    successor |= {old: term for term, old in alternatives.rows()}

    def follow(term: str | None) -> str | None:
        for _ in range(10):  # GO's chains have two or three steps; a loop must end too.
            if term is None or term in live:
                return term
            term = successor.get(term)
        return None

    rows = [(old, follow(old)) for old in sorted(successor.keys() - live)]
    return pl.DataFrame(rows, {"id": pl.String, "term": pl.String}, orient="row")


def _links(
    tags: pl.DataFrame, terms: pl.DataFrame, retired: pl.DataFrame, path: FilePath
) -> pl.DataFrame:
    namespaces = terms.select("term", "namespace")
    links = (
        tags.filter(pl.col("tag").is_in(["is_a", "relationship"]))
        .join(namespaces, on="term")
        .select(
            "line",
            "namespace",
            child="term",
            relation=pl.col("tag").replace("relationship", "part_of"),
            parent=pl.col("word").replace(retired["id"], retired["term"]),
        )
        .drop_nulls()
        .join(namespaces, left_on="parent", right_on="term", how="left", suffix="_above")
    )
    # A link into another ontology (GO to ChEBI, say) is not a missing parent.
    undefined = links.filter(pl.col("namespace_above").is_null()).filter(
        pl.col("child").str.extract("^([^:]*):").eq_missing(pl.col("parent").str.extract("^(.*):"))
    )
    for line, child, parent in undefined.sort("line").select("line", "child", "parent").iter_rows():
        raise InputError(
            f"{path}, line {line}: {child} has the parent {parent}, which the file does not define"
        )
    inside = links.filter(pl.col("namespace") == pl.col("namespace_above"))
    return inside.select("child", "relation", "parent").unique().sort(pl.all())
