"""Pathway definitions, EC transfers, reaction equations and genome completeness."""

import html
import logging
import re
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from leads_jax.errors import InputError, require
from leads_jax.formats.counts import find_enzymes
from leads_jax.formats.ec import find_ecs, parse_ec, split_ecs
from leads_jax.formats.matrix import parse_numbers
from leads_jax.formats.names import SAMPLE_COLUMNS, check_samples, some
from leads_jax.formats.records import read_records
from leads_jax.formats.table import Source, open_source
from leads_jax.formats.text import FilePath

log = logging.getLogger(__name__)

_NAMES = pl.List(pl.String)
_PATHWAYS = pl.Schema(
    {
        "pathway": pl.String(),
        "name": pl.String(),
        "class": pl.String(),
        "taxa": pl.List(pl.Int64),
        "superpathway": pl.Boolean(),
    }
)
_STEPS = pl.Schema(
    {
        "pathway": pl.String(),
        "reaction": pl.String(),
        "ecs": _NAMES,
        "key": pl.Boolean(),
        "spontaneous": pl.Boolean(),
    }
)
_ROOT_CLASSES = {"THINGS", "FRAMES", "Generalized-Reactions", "Pathways", "Super-Pathways"}
_CLASS_WORDS = {"syn": "biosynthesis", "biosyn": "biosynthesis", "deg": "degradation"}
_CLASS_WORDS |= {"nucleo": "nucleotide", "tca": "TCA", "coa": "CoA", "trnas": "tRNA"}


class Definitions(NamedTuple):
    pathways: pl.DataFrame  # pathway, name, class, taxa (NCBI ids), superpathway
    steps: pl.DataFrame  # pathway, reaction, ecs, key, spontaneous; a row per distinct reaction


def read_definitions(path: FilePath, reactions: FilePath | None = None) -> Definitions:
    """Read gapseq's table, `pathways.dat`, or a table of pathway and EC such as MinPath's.

    `reactions` is the `reactions.dat` for a `pathways.dat`, if it does not lie beside it.
    """
    source = open_source(path)
    source.layout.expect(path, {"gapseq", "ptools", "table"}, "pathway definitions")
    if source.layout.kind == "ptools":
        pathways, steps = _pathway_tools(source, reactions or _reactions_beside(Path(path)))
    else:
        pathways, steps = (_gapseq if source.layout.kind == "gapseq" else _two_columns)(source)
    frame = _frame(steps, _STEPS)
    require(frame["ecs"].list.len().sum(), f"{path}: no pathway has an EC number")
    frame = frame.unique(["pathway", "reaction"], keep="first", maintain_order=True)
    log.info("%s: read %d pathways with %d steps", path, len(pathways), frame.height)
    return Definitions(_frame(pathways, _PATHWAYS), frame)


def plain_name(name: str) -> str:
    """A MetaCyc name without its markup: `&beta;-<i>D</i>-glucose` is `β-D-glucose`."""
    return " ".join(html.unescape(re.sub(r"(?i)</?(i|b|em|sub|sup|small)>", "", name)).split())


def _gapseq(source: Source) -> tuple[list[tuple], list[tuple]]:
    names = ("id", "name", "hierarchy", "taxrange", "reaId", "reaEc", "keyRea", "superpathway")
    rows = source.columns(**{name: source.layout.column(name) for name in (*names, "spont")})
    rows = rows.fill_null("").with_columns(pl.col("id").str.strip_chars("|"))
    source.refuse(rows.filter(pl.col("id") == ""), "no pathway id")
    source.refuse(rows.filter(~pl.col("id").is_first_distinct()), "{id} is defined twice")
    source.refuse(rows.filter(pl.col("reaId") == ""), "{id} has no reactions")
    reactions, ecs = (pl.col(name).str.count_matches(",") for name in ("reaId", "reaEc"))
    uneven = rows.filter((reactions != ecs) & (pl.col("reaEc") != ""))
    source.refuse(uneven, "{id} has unequal numbers of reactions and ECs")
    lists = pl.exclude("line", "id", "name").str.replace_all(r"[| ]", "").str.split(",")
    pathways, steps = [], []
    for row in rows.with_columns(lists).iter_rows(named=True):
        pathway, is_super = row["id"], row["superpathway"][0].lower() == "true"
        taxa, group = _taxa(row["taxrange"]), _class(row["hierarchy"])
        pathways.append((pathway, plain_name(row["name"]) or pathway, group, taxa, is_super))
        for reaction, cell in zip_longest(row["reaId"], row["reaEc"], fillvalue=""):
            flags = (reaction in row["keyRea"], reaction in row["spont"])
            if reaction:
                steps.append((pathway, reaction, _ecs(cell.split("/")), *flags))
    return pathways, steps


def _two_columns(source: Source) -> tuple[list[tuple], list[tuple]]:
    """Each row is one step, whose cell may list alternative ECs as `a/b`."""
    layout, ec = source.layout, find_enzymes(source)
    wanted = f"{source.path}: definitions need a column of pathways and one of ECs"
    require(ec is not None and layout.width > 1, wanted)
    pathway = layout.column("pathway", "pathway id", "pwy")
    rows = source.columns(
        pathway=int(ec == 0) if pathway is None else pathway,
        ec=ec,
        name=layout.column("name", "pathway name"),
    )
    source.refuse(rows.filter(pl.col("pathway").is_null()), "no pathway")
    steps, left_out = [], []
    for name, cell in rows.select("pathway", pl.col("ec").fill_null("")).iter_rows():
        for step in re.split(r"[,;]", cell):
            if ecs := _ecs(split_ecs(step)):
                steps.append((name, "/".join(ecs), ecs, False, False))
            else:
                left_out.append(step)
    if left_out:
        log.warning(
            "%s: left out %d steps with no EC: %s", source.path, len(left_out), some(left_out)
        )
    first = rows.unique("pathway", keep="first", maintain_order=True).select("pathway", "name")
    return [(key, name or key, None, [], False) for key, name in first.iter_rows()], steps


def _reactions_beside(path: Path) -> Path:
    stem = re.sub(r"\.(gz|bz2|xz|zst)$", "", path.name).replace("pathways", "reactions")
    for name in (stem, "reactions.dat"):
        for suffix in ("", ".gz", ".bz2", ".xz", ".zst"):
            beside = path.with_name(name + suffix)
            if beside != path and beside.is_file():
                return beside
    raise InputError(f"{path}: its reactions.dat must lie in the same folder")


def _frames(source: Source) -> dict[str, dict[str, list[str]]]:
    source.layout.expect(source.path, {"ptools"}, "a Pathway Tools data file")
    return {
        record["UNIQUE-ID"][0]: record for record in read_records(source) if "UNIQUE-ID" in record
    }


def _pathway_tools(source: Source, reactions_path: FilePath) -> tuple[list[tuple], list[tuple]]:
    records, reactions = _frames(source), _frames(open_source(reactions_path))
    listed = any("REACTION-LIST" in record for record in records.values())
    require(listed, f"{source.path}: no record has a REACTION-LIST; give pathways.dat")
    pathways, steps, unknown = [], [], set()
    for pathway, record in records.items():
        # A superpathway lists other pathways among its reactions.
        members, seen, keys = [pathway], {pathway}, set()
        for member in members:
            keys.update(records.get(member, {}).get("KEY-REACTIONS", []))
            for part in records.get(member, {}).get("REACTION-LIST", []):
                if part not in seen:
                    seen.add(part)
                    members.append(part)
        for reaction in (member for member in members if member not in records):
            found = reactions.get(reaction, {})
            if not found:
                unknown.add(reaction)
            ecs, spontaneous = _ecs(found.get("EC-NUMBER", [])), found.get("SPONTANEOUS?") == ["T"]
            steps.append((pathway, reaction, ecs, reaction in keys, spontaneous))
        types = record.get("TYPES", [])
        is_super = "Super-Pathways" in types or any(member in records for member in members[1:])
        name = plain_name(record.get("COMMON-NAME", [pathway])[0])
        taxa = _taxa(record.get("TAXONOMIC-RANGE", []))
        pathways.append((pathway, name, _class(types), taxa, is_super))
    if unknown:
        log.warning(
            "%s lacks %d reactions: %s", reactions_path, len(unknown), some(sorted(unknown))
        )
    return pathways, steps


def _frame(rows: list[tuple], schema: pl.Schema) -> pl.DataFrame:
    """A frame from rows. polars takes lists far faster as joined text than as Python lists."""
    columns = {}
    for position, (name, kind) in enumerate(schema.items()):
        cells = [row[position] for row in rows]
        if kind == pl.List:
            joined = pl.Series(["\n".join(map(str, cell)) for cell in cells], dtype=pl.String)
            columns[name] = joined.str.extract_all(r".+").cast(kind)
        else:
            columns[name] = pl.Series(cells, dtype=kind)
    return pl.DataFrame(columns)


def _ecs(entries: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(ec for ec in map(parse_ec, entries) if ec))


def _taxa(entries: list[str]) -> list[int]:
    return [int(entry[4:]) for entry in entries if re.fullmatch(r"TAX-[0-9]{1,12}", entry)]


def _class(hierarchy: list[str]) -> str | None:
    """The class two levels below the root, in words. gapseq lists the main lineage last."""
    start = hierarchy.index("Pathways") if "Pathways" in hierarchy else 0
    below = [name for name in hierarchy[start:] if name and name not in _ROOT_CLASSES]
    below = (
        below[: 1 if below[:1] == ["Detoxification"] else 2]
        or [name for name in hierarchy if name and name not in _ROOT_CLASSES][-1:]
    )
    if not below:
        return None
    words = " ".join(_CLASS_WORDS.get(word, word) for word in below[-1].lower().split("-"))
    return words[0].upper() + words[1:]


def read_transfers(path: FilePath) -> pl.DataFrame:
    """`old` and `new` EC numbers, a row for each successor.

    The file is E2P2's `new :TRANSFERRED-FROM old`, ENZYME's `enzyme.dat`, or columns old and new.
    """
    source = open_source(path)
    source.layout.expect(path, {"table", "embl"}, "a table of EC transfers")
    cells: Iterable[tuple[str, ...]]
    if source.layout.kind == "embl":
        text = re.sub(r"\nDE {3}(?!Transferred)", " ", source.whole_text())
        cells = re.findall(r"(?m)^ID +(\S+)\nDE +Transferred entry:(.*)", text)
    else:
        layout = source.layout
        require(layout.width > 1, f"{path}: transfers need two columns, old and new")
        old, new = (2, 0) if ":TRANSFERRED-FROM" in source.top else (0, 1)
        if None not in (layout.column("old"), layout.column("new")):
            old, new = layout.column("old") or 0, layout.column("new") or 0
        cells = source.columns(old=old, new=new).select("old", "new").fill_null("").iter_rows()
    pairs = [(a, b) for old, new in cells for a in find_ecs(old) for b in _ecs(split_ecs(new))]
    require(pairs, f"{path}: no transferred EC numbers")
    frame = pl.DataFrame(pairs, ["old", "new"], orient="row")
    return frame.filter(pl.col("old") != pl.col("new")).unique(maintain_order=True)


def read_equations(path: FilePath) -> pl.DataFrame:
    """`reaction`, `ecs`, and the compounds `left` and `right`: ModelSEED's or `reactions.dat`."""
    source = open_source(path)
    source.layout.expect(path, {"table", "ptools"}, "a table of reaction equations")
    schema = pl.Schema({"reaction": pl.String(), "ecs": _NAMES, "left": _NAMES, "right": _NAMES})
    if source.layout.kind == "ptools":
        records = [
            (name, _ecs(frame.get("EC-NUMBER", [])), frame.get("LEFT", []), frame.get("RIGHT", []))
            for name, frame in _frames(source).items()
        ]
        require(any(record[2] for record in records), f"{path}: no reaction has an equation")
        return _frame(records, schema)
    column = source.layout.column
    reaction, equation = column("id", "reaction"), column("equation")
    require(None not in (reaction, equation), f"{path}: needs the columns id and equation")
    rows = source.columns(reaction=reaction, equation=equation, ecs=column("enzymes", "ec", "ecs"))
    sides = (
        pl.col("equation")
        .fill_null("")
        .str.replace_all("\xa0", " ")
        .str.replace(r"(^| )<?(=|--?)>?( |$)", "\t")
        .str.split("\t")
    )
    source.refuse(rows.filter(sides.list.len() != 2), "the equation of {reaction} has no arrow")
    compound = pl.element().str.strip_chars().str.replace_all(r"^(\([^ ]*\)|[\d.]+) +|\[\w+\]$", "")
    left, right = (
        sides.list.get(side).str.split(" + ").list.eval(compound.filter(compound != ""))
        for side in (0, 1)
    )
    ecs = _frame(
        [(_ecs(split_ecs(cell or "")),) for cell in rows["ecs"]], pl.Schema({"ecs": _NAMES})
    )["ecs"]
    return rows.select("reaction", ecs=ecs, left=left, right=right)


def read_completeness(path: FilePath) -> dict[str, float]:
    """Each sample's completeness as a fraction, from CheckM 1 or 2, or from two columns.

    Values are percentages if CheckM wrote them or any is over 1.
    """
    source = open_source(path)
    if re.search(r"(?m)^-{20,}\n +Bin Id  ", source.top):  # CheckM 1 aligns columns with spaces.
        lines = source.whole_text().split("\n")
        text = "\n".join("" if line.startswith(("-", "[")) else line.strip() for line in lines)
        source = Source.from_text(path, re.sub(r"  +", "\t", text))
    layout = source.layout
    layout.expect(path, {"table"}, "a table of completeness")
    column = layout.column("completeness", "completeness %", "completeness general")
    two = layout.width == 2
    require(column is not None or two, f"{path}: no column named completeness")
    sample = layout.column(*SAMPLE_COLUMNS, "name") or int(column == 0 and two)
    rows = source.columns(sample=sample, value=1 - sample if column is None else column)
    require(rows.height, f"{path}: the table has no rows")
    samples = rows["sample"].to_list()
    check_samples(samples, lambda i: f"{path}, line {rows['line'][i]}")
    values = parse_numbers(rows["value"].str.strip_chars("% "), ";").astype(float)
    bad = ~((values >= 0) & (values <= 100)) | rows["value"].is_null().to_numpy()
    source.refuse(
        rows.filter(bad).fill_null(""), "completeness {value!r} is not a number from 0 to 100"
    )
    percent = (
        layout.column("contamination") is not None and layout.column("bin id", "name") is not None
    )
    percent |= bool(values.max() > 1 or rows["value"].str.contains("%").any())
    return dict(zip(samples, np.round(values / (100 if percent else 1), 6).tolist(), strict=True))
