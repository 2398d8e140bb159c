"""Two real releases of C. elegans annotations, embedded; see `worm_data/CREDIT.txt`."""

from pathlib import Path

_FOLDER = Path(__file__).with_name("worm_data")

ONTOLOGY = _FOLDER / "go_2014-10-27.obo.xz"
EARLIER = _FOLDER / "worm_2014.gaf.xz"
LATER = _FOLDER / "worm_2019.gaf.xz"
CREDIT = "Gene Ontology Consortium and UniProt-GOA, CC BY 4.0"
