"""Find a file's kind, header and separator from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from leads_jax.errors import require
from leads_jax.formats.text import FilePath, WrongKindError

KINDS = {
    "obo": "an OBO ontology",
    "gaf": "a GAF annotation file",
    "gpad": "a GPAD annotation file",
    "gene2go": "an NCBI gene2go file",
    "gff": "a GFF file",
    "genbank": "a GenBank file",
    "embl": "an EMBL or ENZYME flat file",
    "pf": "a PathoLogic file",
    "ptools": "a Pathway Tools data file",
    "kofamscan": "KofamScan output",
    "eggnog": "eggNOG-mapper output",
    "dram": "DRAM output",
    "prokka": "a Prokka table",
    "bakta": "a Bakta table",
    "gapseq": "gapseq's table of pathways",
    "minpath": "a MinPath report",
    "fasta": "a FASTA or FASTQ sequence file",
    "markup": "a web page, XML or JSON",
    "table": "a plain table",
}

# Kinds that are not tables, by a line near the top.
_MARKS = {
    "markup": r"\A\s*(<[!?]|<html|<rdf|\{\s*\")",
    "fasta": r"\A\s*(>\S.*\n[A-Za-z*-]+ *$|@\S.*\n[A-Za-z]+\n\+)",
    "obo": r"^(format-version:|\[Term\]|\[Typedef\])",
    "genbank": r"^LOCUS {2,}\S",
    "embl": r"^ID {3}\S.*\n(XX|DE|AC)\b",
    "ptools": r"^UNIQUE-ID - ",
    "pf": r"^(ID|NAME)[\t ]+\S.*\n+(NAME|ID|STARTBASE|FUNCTION|PRODUCT-TYPE|EC|METACYC)[\t ]"
    r"(?=(?s:.*?)\n//)",
    "kofamscan": r"^#\W*gene name\W+KO\W+thrshld|^[* ] \S+ +K\d{5} +[-\d.]+ +[-\d.]+ ",
    "minpath": r"^path \S+ .* naive \d",
}
# Kinds of table, by their column names, by a line above the table, or by their rows.
_COLUMNS = {
    "eggnog": [{"query", "ec"}, {"queryname", "ec"}, {"queryname", "seedeggnogortholog"}],
    "dram": [{"fasta", "kegghit"}, {"fasta", "scaffold"}, {"fasta", "camperid"}],
    "prokka": [{"locustag", "ftype"}],
    "bakta": [{"sequenceid", "dbxrefs"}, {"id", "ec", "uniref"}],
    "gapseq": [{"id", "reaid", "reaec"}],
    "gene2go": [{"taxid", "geneid", "goid"}],
}
_DECLARED = {"gaf": r"!\s*gaf-version", "gpad": r"!\s*gpad?-version", "gff": r"##gff-version"}
_ROWS = {
    "gaf": r"([^\t]*\t){4}GO:\d+\t([^\t]*\t){3}[PFC]\t",
    "gpad": r"([^\t]*\t){3}GO:\d+\t[^\t]*\tECO:",
    "gene2go": r"\d+\t\d+\tGO:\d+\t[A-Z-]+\t",
    "gff": r"([^\t]*\t){3}\d+\t\d+\t[^\t]*\t[-+.?]\t[.012]\t",
}
_COLUMN_WORDS = re.compile(
    r"(sample|genome|bin|gene|protein|locus|term|go|goterm|ec|enzyme|function|reaction|rxn|pathway"
    r"|pwy|head|relation|tail|subject|predicate|object|source|target|count|abundance|completeness"
    r"|name|symbol|evidence|date|aspect|qualifier|score|present|probability|id)s?(id|name|number)?"
)
_SHAPES = re.compile(
    r"(?P<number>[-+]?[\d.,]*\d(e[-+]?\d+)?|true|false)$|(?P<term>GO:\d+)",
    re.IGNORECASE,
)
_EC_SHAPE = re.compile(r"\W*(ec\W?)?\d\.[\d-]+\.[\d-]+(\.|$)", re.IGNORECASE)
MAX_COLUMNS = 1_000_000
_HEAD_LINES = 60
_HEAD_CELLS = 100


class Layout(NamedTuple):
    """How a file is laid out. For a kind that is not a table, only `kind` means anything."""

    kind: str
    separator: str = "\t"  # " " stands for any run of spaces
    header: tuple[str, ...] = ()  # empty where there is none
    skip: int = 0  # lines above the first row of data, the header among them
    width: int = 1  # fields in a row

    def column(self, *names: str) -> int | None:
        """The position of the first of `names` in the header, whatever its case and spacing."""
        keys = [column_key(name) for name in self.header]
        return next((keys.index(key) for key in map(column_key, names) if key in keys), None)

    def expect(self, path: FilePath, kinds: Collection[str], wanted: str) -> None:
        """Refuse any kind but `kinds`, saying what the file is and what is `wanted`."""
        if self.kind not in kinds:
            raise WrongKindError(path, KINDS[self.kind], wanted)


def column_key(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def find_layout(text: str, path: FilePath) -> Layout:
    """The layout of a file, from its text or its first block."""
    top = text[:16384]
    for kind, mark in _MARKS.items():
        if re.search(mark, top, re.MULTILINE):
            return Layout(kind)
    declared = next((kind for kind, mark in _DECLARED.items() if re.search(mark, top)), None)
    if declared == "gff" and top.startswith("##gff-version 3\n") and "\t" in text:
        return Layout("gff", width=9)
    comments, lines = _first_lines(text)
    separator = _find_separator(list((lines or comments).values()))
    widest = max((line.count(separator) for line in (comments | lines).values()), default=0)
    require(widest <= MAX_COLUMNS, f"{path}: over the limit of {MAX_COLUMNS:,} columns")
    above = {number: split_line(line, separator) for number, line in comments.items()}
    rows = {number: split_line(line, separator) for number, line in lines.items()}
    rows = {number: row for number, row in rows.items() if any(row)}
    width = max(map(len, rows.values()), default=1)

    for number, row in sorted((above | rows).items()):
        keys = set(map(column_key, row[:_HEAD_CELLS]))
        for kind, choices in _COLUMNS.items():
            if any(columns <= keys for columns in choices):
                return Layout(kind, separator, _names(row), number + 1, max(width, len(row)))
    for kind, pattern in _ROWS.items():
        matches = [n for n, row in rows.items() if re.match(pattern, "\t".join(row[:12]))]
        if kind == declared or (not declared and matches and 3 * len(matches) >= len(rows)):
            # Rows with mistakes in them are data too; a title is not.
            full = (n for n, row in rows.items() if sum(map(bool, row)) > 3)
            return Layout(kind, separator, (), next(full, 0), width)
    return _plain_layout(above, rows, separator)


def split_line(line: str, separator: str) -> list[str]:
    """The fields of one line, unquoted and trimmed."""
    if separator == " " and '"' not in line:
        return line.split()
    if '"' not in line:
        fields = line.split(separator)
        return [field.strip() for field in fields] if " " in line or not line.isascii() else fields
    try:
        reader = csv.reader(
            [line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True
        )
        fields = next(reader)
    except csv.Error:  # A stray quote is text.
        fields = [re.sub(r'^ *"(.*)" *$', r"\1", field) for field in line.split(separator)]
    return [field.strip() for field in fields]


def _first_lines(text: str) -> tuple[dict[int, str], dict[int, str]]:
    """The last comment lines above the table, and its first lines, by number from 0."""
    comments: dict[int, str] = {}
    lines: dict[int, str] = {}
    for number, match in enumerate(re.finditer(r".*\n?", text)):
        line = match[0].rstrip("\n")
        if re.match(r'"?[#!]|```|sep=.$', line):
            if line.startswith("##FASTA"):
                break
            if len(lines) < 10:
                comments[number] = line
                if len(comments) > _HEAD_LINES:
                    del comments[next(iter(comments))]
        elif line.strip():
            lines[number] = line
        if len(lines) == _HEAD_LINES or number > 1_000_000:
            break
    return comments, lines


def _find_separator(lines: list[str]) -> str:
    """The separator that splits most lines; a tab before a semicolon before a comma."""
    bare = [re.sub(r'"[^"\t]*"', "q", line[:4096]) for line in lines]
    for separator in "\t;,":
        found = sum(separator in line for line in bare)
        if (
            found
            and 2 * found >= len(bare)
            and (separator == "\t" or separator in "".join(bare[-2:]))
        ):
            counts = {line.count(separator) for line in bare[len(bare) // 2 :] if len(line) < 4000}
            # Semicolons may be text, where commas split every line alike and they do not.
            commas = {line.count(",") for line in bare}
            is_text = found < len(bare) and len(commas) == 1 and 0 not in commas
            if separator != ";" or (len(counts) <= 1 and not is_text):
                return separator
    if any("\t" in line for line in bare):
        return "\t"
    words = Counter(len(re.sub(r"(?i)\bEC (?=\d)", "", line).split()) for line in bare)
    usual, times = words.most_common(1)[0] if words else (1, 0)
    return " " if usual > 1 and times > 0.6 * len(bare) else "\t"


def _plain_layout(
    above: dict[int, list[str]], rows: dict[int, list[str]], separator: str
) -> Layout:
    if not rows:
        return Layout("table", separator, (), max(above, default=-1) + 1)
    numbers = list(rows)
    width = Counter(len(rows[n]) for n in reversed(numbers)).most_common(1)[0][0]
    if width == 1:  # Genes without an annotation may lack the second field.
        width = max(map(len, rows.values()))
    filled = max(_extent(row[:width]) for row in rows.values())

    def is_title(number: int) -> bool:
        row = rows[number]
        lacks_corner = len(row) == width - 1 > 1 and all(row) and number + 1 in rows
        if lacks_corner or any(_shape(cell) in ("ec", "term") for cell in row[:3]):
            return False
        return _extent(row) < filled or 2 * sum(map(bool, row)) < filled + (filled > 2)

    named = (n for n in numbers[:10] if _extent(rows[n]) >= max(filled, 2) and _all_words(rows[n]))
    first = next(named, None)
    if first is None:
        first = next((n for n in numbers if not is_title(n)), numbers[0])
    row = rows[first]
    comment = above.get(max((n for n in above if n < first), default=-1), [])
    if separator == " " or not max(filled, 2) <= _extent(comment) <= width:
        comment = []
    counts_below_comment = comment and _shape(row[-1]) == "number" and not _all_words(row[:1])
    if not counts_below_comment and _is_header(row, [rows[n] for n in numbers if n > first]):
        if len(row) == width - 1 > 1:  # R writes no field above the row names.
            row = ["", *row]
        return Layout("table", separator, _names(row), first + 1, max(width, len(row)))
    return Layout("table", separator, _names(comment[:width]) if comment else (), first, width)


def _is_header(row: list[str], body: list[list[str]]) -> bool:
    """Whether `row` holds names: the usual words, or cells unlike those below them."""
    if _all_words(row) or (not row[0] and len(row) > 1):
        return True
    # One such word is too little in a row of three: "gene" may be an entity of a triple.
    words = row[: 2 if len(row) == 3 and _shape(row[1]) == "text" else 1]
    if _all_words(words) and all(other[0] != row[0] for other in body):
        return True
    for position, cell in enumerate(row[:_HEAD_CELLS]):
        below = Counter(_shape(other[position]) for other in body if position < len(other))
        del below[""]
        usual, times = below.most_common(1)[0] if below else ("text", 0)
        is_name = usual == "text" or (usual == "number" and position == 0)
        if not is_name and times > 0.7 * below.total() and _shape(cell) not in ("", usual):
            return True
    return not body and len(row) > 3


def _shape(cell: str) -> str:
    if cell in ("", "-", "NA"):
        return ""
    if _EC_SHAPE.match(cell):
        return "ec"
    match = _SHAPES.match(cell[:64])
    return str(match.lastgroup) if match else "text"


def _all_words(row: list[str]) -> bool:
    return all(_COLUMN_WORDS.fullmatch(column_key(cell)) for cell in row if cell)


def _extent(row: list[str]) -> int:
    """The number of fields up to the last that is not empty."""
    return next((len(row) - i for i, cell in enumerate(reversed(row)) if cell), 0)


def _names(row: list[str]) -> tuple[str, ...]:
    return (row[0].lstrip("#! "), *row[1:])
