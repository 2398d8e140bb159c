"""The ontology and an organism's annotations, from a dated release of the Gene Ontology."""

import datetime
import re
from pathlib import Path

from leads_jax.datasets.download import DownloadError, download
from leads_jax.errors import InputError, require

RELEASES = "https://release.geneontology.org"
LICENCE = "CC BY 4.0, Gene Ontology Consortium"
#: The organisms that UniProt annotates, with their codes there.
ORGANISMS = {"chicken": "CHICK", "cow": "BOVIN", "dog": "CANLF", "human": "HUMAN", "pig": "PIG"}
_RENAMED = datetime.date(2026, 6, 19)


def fetch_release(date: str, organism: str, server: str = RELEASES) -> tuple[Path, Path]:
    """The paths of `go-basic.obo` and the GAF of the release of `date`, as YYYY-MM-DD.

    `organism` is one of `ORGANISMS`, or a GAF's name in that release without `.gaf.gz`.
    """
    try:
        day = datetime.date.fromisoformat(date)
    except ValueError:
        raise InputError(f"{date!r} is not a date of the form YYYY-MM-DD") from None
    require(re.fullmatch(r"\w[\w-]*", organism, re.ASCII), f"{organism!r} is not an organism")
    code = ORGANISMS.get(organism.lower())
    if day < _RENAMED:
        gaf = f"goa_{organism.lower()}" if code else organism
    else:
        gaf = f"gaf/{code}-uniprot" if code else f"gaf/{organism}"

    def fetch(file: str, advice: str) -> Path:
        url = f"{server}/{day}/{file}"
        try:
            return download(url, f"go_{day}_{Path(file).name}", licence=LICENCE)
        except DownloadError as error:
            if error.status not in (403, 404):
                raise
            raise DownloadError(f"{url}: no such file; {advice}", error.status) from error

    return (
        fetch("ontology/go-basic.obo", f"release dates are irregular, and listed at {server}"),
        fetch(f"annotations/{gaf}.gaf.gz", f"see {server}/{day}/annotations for the organisms"),
    )
