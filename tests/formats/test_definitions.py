import pytest

from leads_jax.errors import InputError
from leads_jax.formats.definitions import (
    read_completeness,
    read_definitions,
    read_equations,
    read_transfers,
)

GAPSEQ = (
    "id→name→hierarchy→taxrange→reaId→reaEc→keyRea→superpathway→spont\n"
    "|P1|→&beta;-<i>D</i>-x use→|Other|,|THINGS|,|Pathways|,|Degradation|,|AMINE-DEG|,|Deeper|"
    "→|TAX-2|,|ORG-5|,|TAX-4751|→R1,R2,R3,R1→1.1.1.1/1.1.1.2,,2.7.1,1.1.1.1/1.1.1.2→R1→False→R2\n"
    "|P2|→two→→→R4,R5→→→True→\n"
)
PATHWAYS = """# A comment
UNIQUE-ID - P1
TYPES - Fermentation
COMMON-NAME - one
COMMENT - text
/REACTION-LIST - R9
KEY-REACTIONS - R1
REACTION-LIST - R1
REACTION-LIST - |R2|
TAXONOMIC-RANGE - TAX-2
//
UNIQUE-ID - P2
REACTION-LIST - P1
REACTION-LIST - P2
REACTION-LIST - R1
//
"""
REACTIONS = """UNIQUE-ID - R1
EC-NUMBER - EC-1.1.1.1
^OFFICIAL? - T
EC-NUMBER - |EC-1.1.1|
LEFT - A
RIGHT - |B|
RIGHT - WATER
//
UNIQUE-ID - R2
SPONTANEOUS? - T
//
"""


def test_gapseq(file):
    pathways, steps = read_definitions(file(GAPSEQ))
    assert pathways.rows() == [
        ("P1", "β-D-x use", "Amine degradation", [2, 4751], False),
        ("P2", "two", None, [], True),
    ]
    assert steps.rows() == [
        ("P1", "R1", ["1.1.1.1", "1.1.1.2"], True, False),
        ("P1", "R2", [], False, True),
        ("P1", "R3", ["2.7.1.-"], False, False),
        ("P2", "R4", [], False, False),
        ("P2", "R5", [], False, False),
    ]
    with pytest.raises(InputError, match="line 2: P1 has unequal numbers"):
        read_definitions(file(GAPSEQ.replace("R1,R2,", "R1,")))


def test_pathway_tools_expands_superpathways_and_survives_a_cycle(file):
    path = file(PATHWAYS, "pathways.dat")
    with pytest.raises(InputError, match=r"reactions\.dat must lie in the same folder"):
        read_definitions(path)
    file(REACTIONS, "reactions.dat")
    pathways, steps = read_definitions(path)
    assert pathways.rows() == [
        ("P1", "one", "Fermentation", [2], False),
        ("P2", "P2", None, [], True),
    ]
    own = [("R1", ["1.1.1.1", "1.1.1.-"], True, False), ("R2", [], False, True)]
    assert steps.rows() == [(pathway, *step) for pathway in ("P1", "P2") for step in own]
    with pytest.raises(InputError, match="ends inside a record"):
        read_definitions(file(PATHWAYS[:-3], "pathways.dat"))


@pytest.mark.parametrize(
    "content",
    [
        "#A map\n#Pathway→EC\nP→1.1.1.1\nP→2.2.2.2/2.2.2.3\nP→1.1.1.1\n",
        "EC:1.1.1.1,P\nEC:2.2.2.2/EC:2.2.2.3,P\n",
        "P→1.1.1.1, 2.2.2.2/2.2.2.3\n",
    ],
)
def test_two_columns(file, content):
    steps = read_definitions(file(content)).steps
    assert steps["pathway", "ecs"].rows() == [("P", ["1.1.1.1"]), ("P", ["2.2.2.2", "2.2.2.3"])]


@pytest.mark.parametrize(
    "content",
    [
        "# ENZYME→2023\nEC-1.1.1.2 and→:TRANSFERRED-FROM→EC-1.1.1.1\n"
        "EC-1.1.1.3,→:TRANSFERRED-FROM→EC-1.1.1.1\n",
        "new,old\n1.1.1.2,1.1.1.1\n1.1.1.3,1.1.1.1\n",
        "ID   1.1.1.1\nDE   Transferred entry: 1.1.1.2 and\nDE   1.1.1.3.\n//\n"
        "ID   1.1.1.2\nDE   An enzyme.\n//\n",
    ],
)
def test_transfers(file, content):
    assert read_transfers(file(content)).rows() == [("1.1.1.1", "1.1.1.2"), ("1.1.1.1", "1.1.1.3")]


def test_equations(file):
    table = (
        "id→names→equation→enzymes\nR1→→(2) A[0] <=> (1) B[1] + (0.5) WATER[0]→1.1.1.1|1.1.1.-\n"
    )
    expected = ("R1", ["1.1.1.1", "1.1.1.-"], ["A"], ["B", "WATER"])
    assert read_equations(file(table)).row(0) == read_equations(file(REACTIONS)).row(0) == expected


@pytest.mark.parametrize(
    "content",
    [
        "Name→Completeness→Contamination\nbin.1→95.5→1\n007→0.5→0\n",
        "Bin Id→Marker lineage→# genomes→Completeness\nbin.1→k (UID2)→5→95.50\n007→r→5→0.5\n",
        "[2024-01-01] INFO: Reading\n" + "-" * 60 + "\n  Bin Id   Marker lineage   Completeness  \n"
        + "-" * 60 + "\n  bin.1    k__Bacteria (UID2)   95.50  \n  007   root   0.50\n" + "-" * 60,
        "bin.1,0.955\n007,0.005\n",
        "genome;share\nbin.1;95,5 %\n007;0,5 %\n",
    ],
)  # fmt: skip
def test_completeness(file, content):
    assert read_completeness(file(content)) == {"bin.1": 0.955, "007": 0.005}


def test_checkm_always_means_percent_and_nonsense_is_refused(file):
    assert read_completeness(file("Name→Completeness→Contamination\na→0.9→0\n")) == {"a": 0.009}
    with pytest.raises(InputError, match="line 2: completeness '120'"):
        read_completeness(file("a→50\nb→120\n"))


def test_the_real_files(shared):
    downloads, formats = shared / "data/downloads", shared / "data/formats"
    lines = (downloads / "gapseq_meta_pwy.tbl").read_text().splitlines()[1:]
    pathways, steps = read_definitions(downloads / "gapseq_meta_pwy.tbl")
    assert pathways.height == len(lines)
    assert steps.height == sum(len(set(line.split("\t")[5].split(","))) for line in lines)
    lines = (formats / "minpath/ec2path").read_text().splitlines()[2:]
    assert read_definitions(formats / "minpath/ec2path").steps.height == len(set(lines))
    steps = read_definitions(formats / "ptools/padmet_pathways.dat").steps
    assert steps["ecs"].list.len().gt(0).sum() == steps.height == 7
    transfers = read_transfers(downloads / "e2p2_ec_transfers.tsv")
    assert transfers.height == 1459
    assert {("1.9.3.1", "7.1.1.9"), ("1.7.99.4", "1.7.7.2")} <= set(transfers.rows())
