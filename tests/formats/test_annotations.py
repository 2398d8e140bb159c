import datetime
import gzip

import pytest

from leads_jax.errors import InputError
from leads_jax.formats.annotations import read_annotation_rows
from leads_jax.formats.evidence import expand_evidence
from leads_jax.formats.obo import read_obo
from leads_jax.formats.predictions import read_gene_list, read_predictions
from tests.go.world import gaf_row

GAF = gaf_row("007", "GO:0000001", description='a 5" "odd name') + gaf_row(
    "NA", "GO:0000002", "IEA", "NOT"
)
GENE2GO = "#tax_id→GeneID→GO_ID→Evidence→Qualifier→GO_term→PubMed→Category\n"
FILES = {
    "GAF of 17 columns": "!gaf-version: 2.1\n" + GAF,
    "GAF of 16 columns, no colon": "!gaf-version 2.0\n" + GAF.replace("\t\n", "\n"),
    "GAF of 15 columns, no header": GAF.replace("\t\t\n", "\n"),
    "GPAD 1.1": "!gpa-version: 1.1\n"
    "DB→007→enables→GO:0000001→PMID:1→ECO:0000314→→→20190101→DB→→\n"
    "DB→NA→NOT|enables→GO:0000002→PMID:1→ECO:0000501→→→20190101→DB→→\n",
    "GPAD 2.0": "!gpad-version: 2.0\n"
    "DB:007→→RO:0002327→GO:0000001→PMID:1→ECO:0000314→→→2019-01-01→DB→→\n"
    "DB:NA→NOT→RO:0002327→GO:0000002→PMID:1→ECO:0000256→→→2019-01-01→DB→→\n",
    "gene2go": GENE2GO
    + "9031→007→GO:0000001→IDA→enables→x→1→Function\n"
    + "9031→NA→GO:0000002→IEA→NOT enables→y→-→Function\n",
    "gene2go, reordered": "GO_ID→Qualifier→Evidence→GeneID→tax_id\n"
    "GO:0000001→-→IDA→007→9031\nGO:0000002→NOT→IEA→NA→9031\n",
    "table": "My genes\n\nEvidence;GO ID;Gene;Qualifier\nIDA;GO:0000001;007;\n"
    "iea;GO:0000002;NA;NOT\n",
}
EXPECTED = [("007", "GO:0000001", False, "IDA"), ("NA", "GO:0000002", True, "IEA")]


def essentials(path, taxon=None):
    return read_annotation_rows(path, taxon).select("gene", "term", "negated", "evidence").rows()


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_rows_however_it_is_saved(file, kind):
    assert essentials(file(FILES[kind])) == EXPECTED
    windows = FILES[kind].replace("→", "\t").replace("\n", "\r\n").encode("utf-16")
    assert essentials(file(gzip.compress(windows))) == EXPECTED


def test_a_gaf_has_no_quoting_and_keeps_symbol_and_date(file):
    row = read_annotation_rows(file(GAF)).row(0, named=True)
    assert row["description"] == 'a 5" "odd name'
    assert (row["symbol"], row["date"]) == ("007", datetime.date(2019, 1, 1))


@pytest.mark.parametrize(
    ("qualifier", "negated"),
    [("NOT", 1), ("NOT|enables", 1), ("contributes_to|NOT", 1), ("enables", 0), ("notable", 0)],
)
def test_not(file, qualifier, negated):
    assert essentials(file(gaf_row("g", "GO:0000001", qualifier=qualifier)))[0][2] == negated


@pytest.mark.parametrize(
    "text",
    [
        "a→GO:0000001\na→GO:0000002\nb→GO:0000001\n",
        "a;GO:0000001;\na;GO:0000002;\nb;GO:0000001;\n",
        "GO:0000001,a\nGO:0000002,a\nGO:0000001,b\n",
        "a→GO:0000001, GO:0000002\nb→GO:0000001\n",
    ],
)
def test_plain_tables_either_way_round_and_with_lists(file, text):
    found = [row[:2] for row in essentials(file(text))]
    assert found == [("a", "GO:0000001"), ("a", "GO:0000002"), ("b", "GO:0000001")]


def test_gene2go_with_several_species_needs_a_choice(file):
    path = file(FILES["gene2go"] + "9606→5→GO:0000003→IDA→-→z→-→Process\n")
    with pytest.raises(InputError, match=r"several species \(9031, 9606.*--taxon"):
        essentials(path)
    assert essentials(path, 9031) == EXPECTED
    with pytest.raises(InputError, match="no annotations of taxon 903"):
        essentials(path, 903)


def test_nothing_is_left_out_or_guessed_silently(file, caplog):
    faulty = gaf_row("", "GO:0000003") + gaf_row("g", "GO:0000004", "ECO:0006054", date="3/5/15")
    assert len(essentials(file(GAF + faulty))) == 3
    assert "line 3: no gene or no term id; 1 such rows left out" in caplog.text
    assert "line 4: the date '3/5/15'" in caplog.text
    assert "such as ECO:0006054" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "an empty file"),
        ("!gaf-version: 2.2\n", "no annotations"),
        (GAF + GAF[:30], "line 3: the file ends inside a row"),
        ("a→GO:0000001\nb→GO:00", "line 2: the file ends inside a row"),
        ("format-version: 1.2\n[Term]\n", "an OBO ontology, not GO annotations"),
        ("a→b\nc→d\n", "no row has a gene and a term"),
        ("a→1→2\nb→3→4\n", "a plain table needs two columns"),
    ],
)
def test_faults_are_named(file, text, message):
    with pytest.raises(InputError, match=message):
        read_annotation_rows(file(text))


def test_evidence_groups():
    assert expand_evidence(["ida", "electronic", "ECO:0000315"]) == ("IDA", "IEA", "IMP")
    assert {"IEA", "ND"}.isdisjoint(expand_evidence(["curated"]))
    with pytest.raises(InputError, match="'IDEA' is not an evidence code"):
        expand_evidence(["IDEA"])


@pytest.mark.parametrize("text", ["007\n\nNA\n", "gene\n007\nNA\n", "score,symbol\n1,007\n2,NA\n"])
def test_gene_lists(file, text):
    assert read_gene_list(file(text)) == ["007", "NA"]


def test_cafa_submissions(file):
    rows = "".join(f"g{i}→GO:0000001→0.5\n" for i in range(5))
    assert len(read_predictions(file(f"AUTHOR→x\nMODEL→1\n{rows}END\n"))) == 5
    with pytest.raises(InputError, match=r"line 6: the score '1\.5' is not a number from 0 to 1"):
        read_predictions(file(rows + "h→GO:0000001→1.5\n"))


def test_every_real_file_is_read_whole_or_refused_with_its_cause(shared):
    faulty_rows = {"gorules_test_errors.gaf": 6, "errors.gaf": 3}
    for path in sorted((shared / "data/formats/go").glob("*/*")):
        if path.name in ("test_gobasic.obo", "alt_id_ont.obo"):
            with pytest.raises(InputError, match="which the file does not define"):
                read_obo(path)
        elif ".obo" in path.suffixes:
            text = path.with_name(path.name.split(".")[0] + ".obo").read_text("utf-8")
            live = text.count("[Term]") - text.count("is_obsolete: true")
            assert len(read_obo(path).terms) == live, path
        else:
            content = (
                gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            )
            lines = [line for line in content.splitlines() if line.strip() and line[0] not in b"!#"]
            read = read_predictions if path.name.startswith("pred_") else read_annotation_rows
            assert len(read(path)) == len(lines) - faulty_rows.get(path.name, 0), path
