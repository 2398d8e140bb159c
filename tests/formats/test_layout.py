import pytest

from leads_jax.errors import InputError
from leads_jax.formats.layout import find_layout
from leads_jax.formats.table import open_source

GAF = "SGD→S1→STE7→→GO:0000165→PMID:1→IDA→→P→a kinase→→gene→taxon:4932→20200101→SGD\n"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("format-version: 1.2\n", "obo"),
        ("a remark\n\n[Term]\nid: GO:1\n", "obo"),
        (GAF, "gaf"),
        ("Exported today\n" + GAF.replace("→", ",") * 2, "gaf"),
        ("!gaf-version 2.0\n", "gaf"),
        ("UniProtKB→P1→enables→GO:0004842→PMID:1→ECO:0000315→→→20180501→WB→→\n", "gpad"),
        ("9606→2683→GO:0005794→IDA→-→Golgi→1→Component\n", "gene2go"),
        ("c1→Prodigal→CDS→1→90→.→+→0→ID=g1\n", "gff"),
        (">g1 a protein\nMKV\n", "fasta"),
        ("<!DOCTYPE html><html>", "markup"),
        ("ID→s1\nEC 1.1.1.1→3\n", "table"),
    ],
)
def test_kinds(text, kind):
    assert find_layout(text.replace("→", "\t"), "f").kind == kind


@pytest.mark.parametrize(
    ("text", "separator", "header", "skip"),
    [
        ("g1→1.1.1.1\ng2→2.2.2.2\n", "\t", (), 0),
        ("g1 EC 1.1.1.1→x\ng2→y\n", "\t", (), 0),
        ("# By me, today, at home\ng1,1.1.1.1\n", ",", (), 1),
        ("g1  1.1.1.1\ng2 2.2.2.2\n", " ", (), 0),
        ("EC 1.1.1.1\nEC 2.2.2.2\n", "\t", (), 0),
        ("orf;activity\ng1;1.1.1.1\n", ";", ("orf", "activity"), 1),
        ("My table,,\n,,\nx,a,b\nr,1,2\ns,3,4\n", ",", ("x", "a", "b"), 3),
        ("# From biom\n#OTU ID→a\n1.1.1.1→2\n", "\t", ("OTU ID", "a"), 2),
        ('"a"→"b"\n"r"→1→2\n"s"→3→4\n', "\t", ("", "a", "b"), 1),
        ("gene→causes→disease\ncell→has→gene\n", "\t", (), 0),
        ("sample→pathway→remark\na→P→fine\n", "\t", ("sample", "pathway", "remark"), 1),
    ],
)
def test_plain_tables(text, separator, header, skip):
    assert find_layout(text.replace("→", "\t"), "f")[:4] == ("table", separator, header, skip)


def test_a_wrong_kind_is_named():
    with pytest.raises(InputError, match="f: this is an OBO ontology, not triples"):
        find_layout("[Term]\n", "f").expect("f", {"table"}, "triples")


def test_cells_stay_text_and_rows_keep_their_line_numbers(file):
    text = 'gene→name\n007→1.10\n\n# a remark\nNA→"two\nlines"\n g3 →5" end\ng4→"a ""b"""\ng5\n'
    assert open_source(file(text)).columns(gene=0, name=1).rows() == [
        (2, "007", "1.10"),
        (5, "NA", "two lines"),
        (7, "g3", '5" end'),
        (8, "g4", 'a "b"'),
        (9, "g5", None),
    ]


@pytest.mark.parametrize(
    ("commas", "blank_lines", "cause"),
    [(2_000_000, 0, "1,000,000 columns"), (30_000, 0, "20,000 fields"), (9000, 9000, "empty")],
)
def test_limits_on_width(file, commas, blank_lines, cause):
    with pytest.raises(InputError, match=cause):
        open_source(file("gene" + ",x" * commas + "\n" * (1 + blank_lines))).columns(gene=0)


def test_stray_quotes_do_not_swallow_rows(file):
    assert open_source(file('gene→name\na→"x\nb→y\nc→z"\n')).columns(gene=0).height == 3


@pytest.mark.parametrize(
    ("last", "cause"),
    [("c,d,e\n", "line 4: more than the table's 2"), ("c", "line 4: the file ends inside a row")],
)
def test_ragged_rows(file, last, cause):
    text = "gene,name\na,b\na,b\n" + last
    with pytest.raises(InputError, match=cause):
        open_source(file(text)).columns(gene=0)


def test_semicolons_in_the_cells_of_a_comma_separated_table_are_text():
    layout = find_layout("gene,ec\ng1,1.1.1.1;2.1.1.1\ng2,3.1.1.1;4.1.1.1\n", "genes.csv")
    assert (layout.separator, layout.header) == (",", ("gene", "ec"))
