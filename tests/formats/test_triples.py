import pytest

from leads_jax.errors import InputError
from leads_jax.formats.triples import read_triples

TRIPLES = [("007", "is a", "NA"), ("gene", "is a", "1.10"), ("NA", "part of", "007")]


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "triples.txt").write_text(text)
        return read_triples(tmp_path / "triples.txt")

    return from_text


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("", "{0}\t{1}\t{2}\r\n"),
        ("", "{0},{1},{2},\n"),
        ("My graph\n\nHead;Relation;Tail\n", "{0};{1};{2}\n"),
        ("tail\tnote\thead\trelation\n", "{2}\tx\t{0}\t{1}\n"),
        ("from,rel,to\n", '"{0}","{1}","{2}"\n'),
        ("drug\trelation\tdisease\n", "{0}\t{1}\t{2}\n"),
    ],
)
def test_ways_of_saving_give_the_same_triples(read, top, row):
    assert read(top + "".join(row.format(*triple) for triple in TRIPLES)).rows() == TRIPLES


def test_a_first_triple_that_looks_like_a_header_is_kept(read):
    rows = [("gene", "has", "name"), *[(str(n), "has", str(n + 1)) for n in range(9)]]
    assert read("".join("\t".join(row) + "\n" for row in rows)).rows() == rows


def test_n_triples_of_resources(read):
    rows = [("<x:a#1>", "<x:r>", "<x:b>"), ("<x:b>", "<x:s>", "_:c")]
    assert read("".join(" ".join(row) + " .\n" for row in rows)).rows() == rows


def test_weights(read):
    assert read("head;relation;tail;weight\na;r;b;0,5\nb;r;c;2\n")["weight"].to_list() == [0.5, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tb\nc\td\n", "three columns"),
        ("a\tr\tb\nc\tr\td\ne\tr\n", "line 3: the tail is missing"),
        ("a\tr\tb\tx\nc\tr\td\ty\n", "line 1: over three columns"),
        ("head\trelation\ttail\n", "no triples"),
        ("left\tkind\tright\n1\tr\t2\n2\tr\t3\n", "line 1: if this is a header"),
        ("head,relation,tail,weight\na,r,b,1\nb,r,c,-1\n", "line 3: the weight '-1'"),
        ("head;relation;tail;weight\na;r;b;0,5\nb;r;c;1.500\n", "line 3: the weight '1.500'"),
        ("format-version: 1.2\n[Term]\n", "an OBO ontology"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
