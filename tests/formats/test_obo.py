import gzip

import pytest

from leads_jax.errors import InputError
from leads_jax.formats.obo import read_obo
from tests.go.world import obo, stanza

TEXT = (
    obo(
        stanza("GO:1", "is_obsolete: false", "made_up: [what] {ever", name="root"),
        stanza(
            "GO:2",
            'is_a: GO:1 {source="x"} ! root',
            "alt_id: GO:20",
            'xref: EC:1.1.1.1 "a dehydrogenase"',
            'xref: Reactome:a b "unclosed',
            "subset: gocheck_do_not_annotate",
            name=r"5\'-thing {x} ! a comment",
        ),
        stanza(
            "GO:3",
            "relationship: part_of GO:20 ! by its old id",
            "relationship: regulates GO:4",
            "relationship: has_part GO:4",
            "intersection_of: GO:4",
            "intersection_of: part_of GO:4",
            "subset: gocheck_do_not_manually_annotate",
        ),
        stanza("GO:4", "is_a: GO:1", "is_a: CHEBI:1", "relationship: regulates GO:3"),
        stanza("GO:5", "relationship: part_of GO:4", namespace="molecular_function"),
        stanza("GO:6", "is_obsolete: true", "replaced_by: GO:7", "xref: EC:2.2.2.2"),
        stanza("GO:7", "is_obsolete: true", "replaced_by: GO:4"),
        stanza("GO:8", "is_obsolete: true", "consider: GO:4", "xref: EC:3.3.3.3"),
        stanza("GO:9", "is_obsolete: true", "replaced_by: GO:3", "replaced_by: GO:4"),
    )
    + "[Typedef]\nid: part_of\nis_a: overlaps\n"
)


def test_only_live_terms_and_is_a_and_part_of_inside_an_aspect(file):
    read = read_obo(file(TEXT))
    assert read.version == "2020-01-01"
    assert read.terms["term"].to_list() == ["GO:1", "GO:2", "GO:3", "GO:4", "GO:5"]
    assert read.terms["name"][1] == "5'-thing {x}"
    assert read.terms["annotatable"].to_list() == [True, False, True, True, True]
    assert read.links.rows() == [
        ("GO:2", "is_a", "GO:1"),
        ("GO:3", "part_of", "GO:2"),
        ("GO:4", "is_a", "GO:1"),
    ]


def test_retired_ids_follow_a_single_replacement_and_never_consider(file):
    read = read_obo(file(TEXT))
    expected = {"GO:20": "GO:2", "GO:6": "GO:4", "GO:7": "GO:4", "GO:8": None, "GO:9": None}
    assert dict(read.retired.rows()) == expected
    assert sorted(read.enzymes.rows()) == [("GO:2", "EC:1.1.1.1"), ("GO:4", "EC:2.2.2.2")]


@pytest.mark.parametrize(
    "saved",
    [TEXT.replace("\n", "\r\n").encode("utf-8-sig"), gzip.compress(TEXT.encode("utf-16"), mtime=0)],
    ids=["windows", "utf-16 gzip"],
)
def test_other_ways_to_save_it(file, saved):
    clean, other = read_obo(file(TEXT)), read_obo(file(saved, "other"))
    assert other.terms.equals(clean.terms)
    assert other.links.equals(clean.links)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (obo(stanza("GO:1", "is_a: GO:2")), "line 8: GO:1 has the parent GO:2, which"),
        (obo(stanza("GO:1"), stanza("GO:1")), "line 10: GO:1 is defined twice"),
        (obo(stanza("GO:1", "id: GO:2")), "a second id"),
        (obo("[Term]\nname: x\n"), "line 4: this .Term. has no id"),
        (obo(stanza("GO:1", "is_obsolete: true")), "every term is obsolete"),
        (obo(), "no .Term. stanza"),
        ("!gaf-version: 2.2\n", "this is a GAF annotation file, not an OBO ontology"),
    ],
)
def test_faults_are_named(file, text, message):
    with pytest.raises(InputError, match=message):
        read_obo(file(text))


def test_a_real_ontology_agrees_with_fastobo(shared):
    fastobo = pytest.importorskip("fastobo")
    path = shared / "data/formats/go/goatools/viral_gene_silence.obo"
    names, links = {}, set()
    for frame in fastobo.load(str(path)):
        for clause in frame if isinstance(frame, fastobo.term.TermFrame) else ():
            if clause.raw_tag() == "name":
                names[str(frame.id)] = clause.name
            elif clause.raw_tag() == "is_a":
                links.add((str(frame.id), "is_a", str(clause.term)))
            elif clause.raw_tag() == "relationship" and str(clause.typedef) == "part_of":
                links.add((str(frame.id), "part_of", str(clause.term)))
    read = read_obo(path)
    assert dict(read.terms.select("term", "name").rows()) == names
    assert set(read.links.rows()) == links
