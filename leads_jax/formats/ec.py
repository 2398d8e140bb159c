"""The syntax of EC numbers and MetaCyc reaction ids."""

import re
import unicodedata
from functools import lru_cache

_PART = r"0?(?:[1-9]\d?)"
_EC = re.compile(
    rf"(?:E\.?C\.?[ :_=-]*)?([1-7])(?:\.({_PART}|-)(?:\.({_PART}|-)"
    r"(?:\.([1-9]\d{0,3}|[a-z]\d{1,3}|[a-z]{1,2}|-))?)?)?\.?",
    re.IGNORECASE | re.ASCII,
)
_TOKEN = r"\d\.[\d-]+\.[\d-]+(?:\.(?:[a-z]?\d+|[a-z]{1,2}\b|-))?(?!\.?\w)"
# A marker, then numbers up to the first thing that is not one.
_MARKED = re.compile(
    rf"(?<![a-z0-9])E\.?C\.?[ :_=-]{{0,3}}({_TOKEN}(?:[ ,;/|]{{1,3}}{_TOKEN})*)",
    re.IGNORECASE | re.ASCII,
)
_REACTION = re.compile(r"(?=.*RXN)[A-Z0-9][\w.+-]{3,}", re.ASCII)
_DASHES = str.maketrans("‐‑‒–—−*", "-------")


@lru_cache(maxsize=1 << 16)
def parse_ec(text: str) -> str | None:
    """The canonical form of one EC number, or None. It always has four parts.

    >>> parse_ec("EC:1.1.1.1"), parse_ec("EC-1.1.1"), parse_ec("1.14.11.N2"), parse_ec("8.1.1.1")
    ('1.1.1.1', '1.1.1.-', '1.14.11.n2', None)
    """
    match = _EC.fullmatch(unicodedata.normalize("NFKC", text).translate(_DASHES).strip(' |"\t'))
    if not match:
        return None
    *parts, serial = (part.lstrip("0") for part in match.groups("-"))
    # Preliminary numbers: n2 is ENZYME's, M6 MetaCyc's, B1 BRENDA's, and f the commission's.
    serial = serial.upper() if re.fullmatch(r"(?i)[^n]\d+", serial) else serial.lower()
    ec = ".".join([*parts, serial])
    return None if re.search(r"-\.[^-]", ec) else ec


def split_ecs(text: str) -> list[str]:
    """The entries of a cell that lists EC numbers, not yet checked. A dash or NA is no entry."""
    entries = re.split(r"[\s,;/|\[\]()]+", re.sub(r"(?i)\b(EC:?) +", r"\1", text))
    return [entry for entry in entries if entry not in ("", "-", "NA")]


def find_ecs(text: str) -> list[str]:
    """The distinct EC numbers that follow an EC marker in free text, or that make up all of it.

    >>> find_ecs("methylase [ec:2.1.1.107,4.2.1.75], found by version 2.6.3")
    ['2.1.1.107', '4.2.1.75']
    """
    entries = [entry for run in _MARKED.findall(text) for entry in split_ecs(run)]
    if not entries and all(is_enzyme(entry) for entry in split_ecs(text)):
        entries = split_ecs(text)
    return list(dict.fromkeys(ec for ec in map(parse_ec, entries) if ec))


def parse_enzyme(label: str) -> str | None:
    """The EC number or reaction id in a table's label, as in `1.1.1.1: name|taxon`."""
    name = re.split(r": (?!\d\.)|\||(?<=[\d-]):? ", label.strip("| "), maxsplit=1)[0]
    return parse_ec(name) or (name if _REACTION.fullmatch(name) else None)


def is_enzyme(label: str) -> bool:
    """Whether a label names an enzyme beyond doubt: `1` and `1.1` may be plain numbers."""
    return not re.fullmatch(r"\d++\.?\d*", label) and parse_enzyme(label) is not None
