"""Pathway Tools' attribute-value files: `.dat` and `.pf`."""

import re
from collections.abc import Iterator

from leads_jax.errors import InputError
from leads_jax.formats.table import Source


def read_records(source: Source) -> Iterator[dict[str, list[str]]]:
    """Each record's values by attribute. Comments, annotations and continuations are left out."""
    attribute = re.compile(r"([A-Z][A-Z0-9?-]*)(?: - |[\t ]+)(.*)")
    record: dict[str, list[str]] = {}
    number = 0
    for block in source.blocks:
        for line in block.removesuffix("\n").split("\n"):
            number += 1
            if line.strip() == "//":
                if record:
                    yield record
                record = {}
            elif match := attribute.match(line):
                record.setdefault(match[1], []).append(match[2].strip().strip('|"'))
    if record:
        raise InputError(f"{source.path}, line {number}: the file ends inside a record (no //)")
