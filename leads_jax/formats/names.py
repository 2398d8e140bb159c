"""Sample names: where they come from, and that they do not clash."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from unicodedata import normalize

from leads_jax.errors import InputError

SAMPLE_COLUMNS = (
    *("sample", "sample id", "sample name", "samples", "genome", "genome id", "genome name"),
    *("bin", "bin id", "mag", "assembly", "strain"),
)
_EXTENSIONS = re.compile(
    r"(?<=.)(\.emapper)?"
    r"(\.(annotations(\.tsv)?|gff3?|gbk|gbff|gbf|gb|genbank|tsv|csv|tab|txt|pf|ecs?|out|fa|fna|fasta))?"
    r"(\.(gz|bz2|xz|zst))?$",
    re.IGNORECASE,
)


def sample_name(path: Path) -> str:
    """A file's name without the usual extensions. Other dots stay, as in `bin.12`."""
    name = _EXTENSIONS.sub("", path.name, count=1)
    # macOS stores accents as separate characters, unlike the tables that names are matched with.
    return normalize("NFC", name.encode(errors="surrogateescape").decode(errors="replace"))


def check_samples(samples: Sequence[str], where: Callable[[int], str]) -> None:
    """Refuse an empty or repeated name. `where` gives the place of each."""
    seen: dict[str, int] = {}
    for position, sample in enumerate(samples):
        if not sample:
            raise InputError(f"{where(position)}: no sample name")
        first = seen.setdefault(sample, position)
        if first != position:
            also = f" (also in {where(first)})" if where(first) != where(position) else ""
            raise InputError(f"{where(position)}: the sample {sample} appears twice{also}")


def some(names: Sequence[object]) -> str:
    """The first few of `names`, for a message."""
    return ", ".join(str(name)[:60] for name in names[:3]) + (", ..." if len(names) > 3 else "")
