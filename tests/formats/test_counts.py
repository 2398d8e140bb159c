import gzip

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from leads_jax.errors import InputError
from leads_jax.formats import matrix, text
from leads_jax.formats.counts import match_samples, read_calls, read_ec_table, read_label_table

EXPECTED = {"007": {"1.1.1.1": 3, "2.7.1.-": 12.5}, "NA": {"2.7.1.-": 1}}
LAYOUTS = {
    "samples in rows": "genome→1.1.1.1→2.7.1.-\n007→3→12.5\nNA→→1\n",
    "synonyms": "x→EC:1.1.1.1→EC-2.7.1→ec 1.1.1.1\n007→1→12.5→2\nNA→0→1→0.0\n",
    "corner named EC": "EC→1.1.1.1→2.7.1.-\n007→3→12.5\nNA→→1\n",
    "names last": "1.1.1.1→2.7.1.-→metadata_NSTI→sample\n3→12.5→0.1→007\n0→1→0.2→NA\n",
    "from R": '"1.1.1.1" "2.7.1.-"\n"007" 3 12.5\n"NA" 0 1\n',
    "samples in columns": "function→007→NA\nEC:1.1.1.1→3→0\nEC:2.7.1.-→12.5→1\n",
    "ECs under gene": "gene→007→NA\n1.1.1.1→3→0\n2.7.1.-→12.5→1\n",
    "description": 'ec,description,007,NA\n1.1.1.1,"a, v1.2.3",3,\n2.7.1.-,b,12.5,1\n',
    "strata": "function→taxon→007→NA\n1.1.1.1→1→1→0\n1.1.1.1→2→2→0\n2.7.1.-→2→12.5→1\n",
    "strata and totals": (
        "# Gene Family→007→NA\nUNMAPPED→9→9\n1.1.1.1: a→3→0\n1.1.1.1: a|g__A→1→0\n"
        "2.7.1.-: b|g__A→12→1\n2.7.1.-: b|unclassified→0.5→0\n"
    ),
    "total in the taxon column": (
        "function→taxon→007→NA\n1.1.1.1→→3→0\n1.1.1.1→2→2→0\n2.7.1.-→2→12.5→1\n"
    ),
    "long": "sample→ec→count\n007→1.1.1.1→3\n007→2.7.1→12.5\nNA→2.7.1.-→1\n",
    "long, bare": "007→1.1.1.1→3\n007→2.7.1→12.5\nNA→2.7.1.-→1\n",
    "long, strata": (
        "sample→function→taxon→count\n007→1.1.1.1→→3\n007→1.1.1.1→5→2\n007→2.7.1→5→12\n"
        "007→2.7.1→6→0.5\nNA→2.7.1.-→5→1\n"
    ),
    "spreadsheet": (
        "\ufeffMy genomes;;;\r\n;;;\r\n;1.1.1.1;2.7.1.-;\r\n007;3;12,5;\r\n\r\nNA; ;1;\r\n"
        "Total;3;13,5;\r\n;;;\r\n"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_counts(file, counts, layout):
    assert counts(read_ec_table(file(LAYOUTS[layout]))) == EXPECTED


def test_samples_named_like_numbers(file, counts):
    table = read_ec_table(file("function→1.10→1.1→1.1.1\n1.1.1.1→1→2→3\n2.2.2.2→0→0→0\n"))
    assert counts(table) == {name: {"1.1.1.1": n} for n, name in enumerate(table.samples, 1)}
    assert table.samples == ["1.10", "1.1", "1.1.1"]


@given(
    hnp.arrays(
        "float32",
        st.tuples(st.integers(2, 30), st.integers(2, 9)),
        elements=st.sampled_from([0, 0, 1, 9, 10, 0.25, 2**-20, 123456]),
    ),
    st.booleans(),
)
def test_blocks_and_orientation_change_nothing(tmp_path_factory, values, flipped):
    samples = [f"s{i}" for i in range(len(values))]
    ecs = [f"1.1.1.{i + 1}" for i in range(values.shape[1])]
    down, across, cells = (ecs, samples, values.T) if flipped else (samples, ecs, values)
    rows = [[name, *(f"{n:.9g}" for n in row)] for name, row in zip(down, cells, strict=True)]
    path = tmp_path_factory.mktemp("table") / "t.tsv"
    path.write_text("\n".join(map("\t".join, [["", *across], *rows])))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK", 150)
        patch.setattr(matrix, "_CELLS_AT_ONCE", 20)
        table = read_ec_table(path)
    assert (table.samples, table.columns) == (samples, ecs)
    np.testing.assert_array_equal(table.values.toarray(), values)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("c→-1→0\n", "line 5, column 1.1.1.1: '-1' is negative"),
        ("c→1→x\n", "line 5, column 2.2.2.2: 'x' is not a finite number"),
        ("c→NaN→0\n", "line 5.*not a finite number"),
        ("c→1e99→0\n", "line 5.*not a finite number"),
        ("c→1,234→0\n", "line 5.*thousands"),
        ("a→1→0\n", r"line 5: the sample a appears twice \(also in .*line 2\)"),
        ("→1→0\n", "line 5: no sample name"),
        ("c→1\n", "line 5: 2 fields, in a table of 3"),
        ("c→1→2→3\n", "line 5: 4 fields"),
        ("c→1", "line 5: the file ends inside a row"),
    ],
)
def test_faults_name_their_line(file, row, cause):
    with pytest.raises(InputError, match=f"input.tsv, {cause}"):
        read_ec_table(file("genome→1.1.1.1→2.2.2.2\na→1→2\n\nb→0→1\n" + row))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("function→a→a\n1.1.1.1→1→2\n", "line 1: the sample a appears twice"),
        ("function→a→b\n1.1.1.1→1→NA\n1.1.1.2→1→NA\n", "line 2, column b: 'NA'"),
        ("sample→ec→count\na→1.1.1.1→-2\n", "line 2: '-2' is negative"),
        ("genome→PWY-1→PWY-2\na→1→0\n", "a table of pathways"),
        ("genome→1.1.1.1→1.1.1.2\n", "no rows"),
        ("g1→1.1.1.1\n", "a list of one genome's ECs"),
        ("function→x→a\n" + "1.1.1.1→1→1\n1.1.1.2→2→1\n" * 2, "name that column taxon"),
    ],
)
def test_other_faults(file, content, cause):
    with pytest.raises(InputError, match=cause):
        read_ec_table(file(content))


@pytest.mark.parametrize(
    "content",
    [
        "genome→PWY-1→TCA\na→1→0\nb→1→1\n",
        "x,PWY-1,TCA\na,1,-1\nb,+1,1\n",
        "x→PWY-1→TCA\na→TRUE→FALSE\nb→TRUE→TRUE\n",
        "x→a→b\nPWY-1→16→2\nTCA→0→0.5\n",
        "# Pathway→a→b\nUNMAPPED→1→1\nPWY-1: one→2→2\nPWY-1: one|g__A→1→1\nTCA: two→0→1\n",
        "sample→pathway\na→PWY-1\nb→TCA\nb→PWY-1\n",
        "a→PWY-1\nb→TCA\nb→PWY-1\n",
        "PWY-1→a\nTCA→b\nPWY-1→b\n",
        "pathway→sample→present\nPWY-1→a→1\nTCA→a→0\nTCA→b→1\nPWY-1→b→1\n",
    ],
)
def test_labels(file, counts, content):
    assert counts(read_label_table(file(content))) == {
        "a": {"PWY-1": 1},
        "b": {"PWY-1": 1, "TCA": 1},
    }


def test_known_samples_settle_the_orientation(file):
    path = file("x→a→b\nc→1→0\nd→1→1\n")
    assert read_label_table(path).samples == read_label_table(path, ["c"]).samples == ["c", "d"]
    assert read_label_table(path, ["a", "b"]).samples == ["a", "b"]


def test_swapped_tables_are_refused(file):
    with pytest.raises(InputError, match="a table of enzymes, not pathways"):
        read_label_table(file(LAYOUTS["samples in rows"]))


def test_samples_are_matched_by_name(file, counts):
    ec = read_ec_table(file(LAYOUTS["long"]))
    _, labels = match_samples(ec, read_label_table(file("sample→P→Q\nNA→1→0\n007→0→1\n")))
    assert list(counts(labels).items()) == [("007", {"Q": 1}), ("NA", {"P": 1})]
    with pytest.raises(InputError, match=r"1 only in the EC table \(007\); 1 only in the label"):
        match_samples(ec, read_label_table(file("sample→P→Q\nNA→1→0\n7→0→1\n")))


def test_calls(file):
    calls = read_calls(file("sample→pathway→probability→present\n'=1→P→0.75→1\nb→P→→0\n"))
    assert calls.rows() == [("=1", "P", 0.75, True), ("b", "P", None, False)]
    assert read_calls(file("pathway,sample\nP,a\n")).rows() == [("a", "P", None, True)]
    with pytest.raises(InputError, match="line 3: P is listed twice for a"):
        read_calls(file("sample→pathway\na→P\na→P\n"))
    with pytest.raises(InputError, match="line 2: present is 2"):
        read_calls(file("sample→pathway→present\na→P→2\n"))


def test_a_real_table_equals_a_plain_parse(shared):
    path = shared / "data/pathway/bacteria/test_ec.tsv.gz"
    expected = pl.read_csv(gzip.decompress(path.read_bytes()), separator="\t")
    table = read_ec_table(path)
    assert table.samples == expected["genome"].to_list()
    np.testing.assert_array_equal(table.values.toarray(), expected[table.columns].to_numpy())


def test_a_row_longer_than_the_header_is_refused(file):
    with pytest.raises(InputError, match="line 2: 5 fields, in a table of 3"):
        read_ec_table(file("genome→1.1.1.1→2.7.1.-\n007→3→1→5→1\n008→3→1→2→1\n"))
    with pytest.raises(InputError, match="line 2"):
        read_ec_table(file("007,1.1.1.1,3\n007,22.7.1,12.5\\NA,2.7.1.-,1\n"))
