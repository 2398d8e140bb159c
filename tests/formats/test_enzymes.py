import gzip
import logging
import shutil
import subprocess
from collections import Counter

import pytest

from leads_jax.errors import InputError
from leads_jax.formats.enzymes import read_enzymes

ROW = "c1→Prodigal:2.6→CDS→1→90→.→+→0→"
PROKKA_GFF = f"""##gff-version 3
{ROW}ID=g1;eC_number=1.1.1.1,2.7.1.-;locus_tag=g1;product=like EC:6.6.1.1
{ROW}ID=g2;eC_number=1.1.1.1;db_xref=COG:COG1;locus_tag=g2
{ROW}ID=g3;inference=ab initio prediction:Prodigal:2.6.3;locus_tag=g3
##FASTA
>c1 eC_number=5.5.1.1
ACGT
"""
PROKKA_TSV = """locus_tag→ftype→length_bp→gene→EC_number→COG→product
g1→CDS→90→a→1.1.1.1,2.7.1.-→→5" end
g2→CDS→90→b→1.1.1.1→→x
g3→CDS→90→→→→version 2.6.3.1
"""
GENBANK = """LOCUS       c1                         4 bp    DNA     linear   BCT 01-JAN-2020
COMMENT     Annotated using prokka 1.14.6
FEATURES             Location/Qualifiers
     gene            1..4
                     /locus_tag="g1"
                     /EC_number="1.1.1.1"
     CDS             1..4
                     /locus_tag="g1"
                     /EC_number="1.1.1.1"
                     /EC_number="2.7.1.-"
ORIGIN
        1 acgt
//
LOCUS       NODE_2_length_4_cov_15.4537704 bp   DNA linear       01-JAN-2020
FEATURES             Location/Qualifiers
     CDS             1..4
                     /db_xref="EC:1.1.1.1"
                     /db_xref="GO:0000001"
                     /note="like EC:6.6.1.1"
                     /locus_tag="g2"
ORIGIN
        1 acgt
//
"""
EGGNOG = """## emapper-2.1.6
#query→seed_ortholog→Description→EC→KEGG_ko
g1→1.A→"a→ec:1.1.1.1,ec:2.7.1.-→-
g2→1.B→b"→1.1.1.1→-
g3→1.C→like EC 6.6.1.1→-→-
## 3 queries scanned
"""
KOFAMSCAN = """# gene name  KO     thrshld  score   E-value KO definition
#----------- ------ ------- ------ --------- ---------------------
* g1         K00001   94.27  564.2  2.3e-169 one [EC:1.1.1.1 2.7.1.-]
* g1         K00002   94.27  564.2  2.3e-169 two [EC:1.1.1.1]
  g1         K00003   94.27    4.2       0.1 weak [EC:6.6.1.1]
* g2         K00001   94.27  564.2         0 one, again [EC:1.1.1.1]
"""
# Each is the same genome.
GENOMES = {
    "prokka gff": (PROKKA_GFF, "prokka"),
    "prokka tsv": (PROKKA_TSV, "prokka"),
    "genbank": (GENBANK, "prokka"),
    "bakta gff": (
        f"##gff-version 3\n# Annotated with Bakta\n"
        f"{ROW}ID=g%31;Dbxref=SO:0001217,EC:1.1.1.1%2CEC:2.7.1.-,KEGG:K1;product=a%3Bec=6.6.1.1\n"
        f"{ROW}ID=g2;ec_number=1.1.1.1;Dbxref=EC:1.1.1.1\n{ROW}ID=g2;ec_number=1.1.1.1\n",
        "bakta",
    ),
    "bakta tsv": (
        "# Annotated with Bakta\n#Sequence Id→Type→Locus Tag→Product→DbXrefs\n"
        "c1→cds→g1→a→EC:1.1.1.1, EC:2.7.1.-, SO:1\nc1→oriV→→origin→\nc1→cds→g2→b→EC:1.1.1.1\n",
        "bakta",
    ),
    "bakta proteins": ("ID→Length→EC→UniRef\ng1→9→1.1.1.1,2.7.1.-→U\ng2→9→1.1.1.1→\n", "bakta"),
    "eggnog": (EGGNOG, "eggnog"),
    "eggnog, short header": (
        EGGNOG.replace("#query", "#query_name").replace("→KEGG_ko", ""),
        "eggnog",
    ),
    "dram": (
        "→fasta→kegg_hit→cazy_hits\ng1→a→x [EC:1.1.1.1 2.7.1.-]→y (EC 6.6.1.1)\n"
        "g2→a→x (EC:1.1.1.1); K1 x [EC:1.1.1.1]→\n",
        "dram",
    ),
    "kofamscan": (KOFAMSCAN, "kofamscan"),
    "kofamscan tsv": (
        '#→gene name→KO→thrshld→score→E-value→"KO definition"\n'
        '*→g1→K00001→9→99→0→"a [EC:1.1.1.1 2.7.1.-]"\n→g2→K00003→→1→1→"b [EC:6.6.1.1]"\n'
        '*→g2→K00001→9→99→0→"a [EC:1.1.1.1]"\n',
        "kofamscan",
    ),
    "pf": (";; c1\nID→g1\nNAME→a\nEC→1.1.1.1\nEC→2.7.1\n//\nID→g2\nEC→1.1.1.1\n//\n", None),
    "minpath": ("g1→1.1.1.1\ng1→2.7.1.-\ng1→EC:1.1.1.1\ng2→1.1.1.1\n", None),
    "sparse list": ("g0\ng1→1.1.1.1;2.7.1.-\ng3\ng4\ng2→1.1.1.1\ng5\n", None),
    "named list": ("EC number,product,gene\n1.1.1.1 2.7.1.-,x,g1\n1.1.1.1,y,g2\n", None),
}
COUNTS = {"1.1.1.1": 2, "2.7.1.-": 1}


@pytest.mark.parametrize("kind", GENOMES)
def test_every_format_gives_the_same_genes(file, counts, caplog, kind):
    content, annotator = GENOMES[kind]
    windows = gzip.compress(content.replace("→", "\t").replace("\n", "\r\n\r\n").encode("utf-16"))
    for path in (file(content, "a.txt"), file(windows, "a.txt.gz")):
        enzymes = read_enzymes([path])
        assert counts(enzymes.counts) == {"a": COUNTS}
        assert enzymes.samples["annotator"].to_list() == [annotator]
        assert enzymes.genes["ec", "gene"].rows() == [
            ("1.1.1.1", "g1"),
            ("2.7.1.-", "g1"),
            ("1.1.1.1", "g2"),
        ]
    assert not [record for record in caplog.records if record.levelno > logging.INFO]


def test_a_mixed_batch_keeps_its_order_and_its_empty_samples(file, counts):
    enzymes = read_enzymes(
        [
            file(PROKKA_GFF, "bin.12.gff"),
            file("function→x→y\n1.1.1.1→1→0\nRXN-8→0→2\n", "table.tsv"),
            file(f"##gff-version 3\n{ROW}ID=g1\n", "none.GFF3"),
            file("EC 1.1.1.1\n2.7.1\n1.1.1.1\n", "list.txt"),
            file("1.1.1.1→2\n2.7.1.-→1\n", "pairs.tsv"),
            file("→fasta→kegg_hit\ng1→d1→[EC:1.1.1.1]\ng2→d2→\n", "annotations.tsv"),
            file("ID→g1\nMETACYC→RXN-8\n//\n", "p.pf"),
        ]
    )
    assert list(counts(enzymes.counts).items()) == [
        ("bin.12", COUNTS),
        ("x", {"1.1.1.1": 1}),
        ("y", {"RXN-8": 2}),
        ("none", {}),
        ("list", COUNTS),
        ("pairs", COUNTS),
        ("d1", {"1.1.1.1": 1}),
        ("d2", {}),
        ("p", {"RXN-8": 1}),
    ]
    assert enzymes.samples["sample"].to_list() == enzymes.counts.samples
    assert set(enzymes.genes["sample"]) == {"bin.12", "d1", "p"}


def test_splitting_by_gene_name(file, counts):
    path = file(KOFAMSCAN.replace("g1", "b1_g1").replace("* g2", "  b2_g2"))
    expected = {"b1": {"1.1.1.1": 1, "2.7.1.-": 1}, "b2": {}}
    assert counts(read_enzymes([path], "^(.+)_g").counts) == expected
    assert counts(read_enzymes([path], r"b\d").counts) == expected
    with pytest.raises(InputError, match="no sample in the gene b2_g2"):
        read_enzymes([path], "b1")
    with pytest.raises(InputError, match="not a regular expression"):
        read_enzymes([path], "(")


@pytest.mark.parametrize(
    "place", ["{0}.{1}", "{0}/{0}.{1}", "{0}/PROKKA_01312024.{1}", "{0}/annotation.{1}"]
)
def test_a_folder_gives_one_sample_per_genome(file, tmp_path, counts, caplog, place):
    prokka = {"gff": PROKKA_GFF, "tsv": PROKKA_TSV, "gbk": GENBANK, "faa": ">g1\nMK\n", "err": ""}
    prokka |= {"txt": "organism: Genus species\nCDS: 3\n", "hypotheticals.tsv": PROKKA_TSV}
    for genome in ("bin.1", "bin.2"):
        for extension, content in prokka.items():
            file(content, place.format(genome, extension))
    file("sample→pathway→present→ecs_found\na→TCA→1→1.1.1.1\n", "earlier/calls.tsv")
    (tmp_path / "earlier/loop").symlink_to(tmp_path)
    with caplog.at_level(logging.INFO):
        enzymes = read_enzymes(tmp_path)
    assert counts(enzymes.counts) == {"bin.1": COUNTS, "bin.2": COUNTS}
    assert enzymes.samples["format"].to_list() == ["gff", "gff"]
    assert "Passed over 13 files" in caplog.text


def test_a_gene_callers_gff_yields_to_the_annotations_beside_it(file, tmp_path, counts):
    file(f"##gff-version 3\n{ROW}ID=g1\n", "a.gff")
    file(EGGNOG, "a.emapper.annotations")
    assert counts(read_enzymes(tmp_path).counts) == {"a": COUNTS}


def test_clashes_and_empty_folders_are_errors(file, tmp_path):
    with pytest.raises(InputError, match="no annotation file"):
        read_enzymes(tmp_path)
    with pytest.raises(
        InputError, match=r"y/a.tsv: the sample a appears twice \(also in .*x/a.gff"
    ):
        read_enzymes([file(PROKKA_GFF, "x/a.gff"), file(PROKKA_TSV, "y/a.tsv")])
    file("", "x/failed.gff")
    with pytest.raises(InputError, match=r"failed\.gff: this is an empty file"):
        read_enzymes(tmp_path / "x")


def test_entries_that_are_no_ecs_are_reported(file, counts, caplog):
    path = file(PROKKA_TSV.replace("g3→CDS→90→→", "g3→CDS→90→→01.01.2001"), "a.tsv")
    assert counts(read_enzymes(path).counts) == {"a": COUNTS}
    assert "(01.01.2001) on 1 genes of a" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PROKKA_GFF[: PROKKA_GFF.index("→.→+→0→ID=g2")], "line 3: fewer than GFF's 9 fields"),
        (PROKKA_TSV[:-25], "line 4: the file ends inside a row"),
        (GENBANK[:-30], "ends inside a record"),
        (KOFAMSCAN + "* g3    K0", "line 7: this hit has no gene and KO"),
        ("#query_name→seed_eggNOG_ortholog\ng1→1.A\n", "no column EC"),
        (">g1\nMKV\n", "this is a FASTA"),
        ("g1→K00001\ng2→K00002\n", "no column or header of ECs"),
    ],
)
def test_truncated_and_wrong_files(file, content, cause):
    with pytest.raises(InputError, match=cause):
        read_enzymes(file(content))


# For each real file, a command that prints one line per gene, with only the text that has its ECs.
FIELD = "grep -v '^#' | cut -f{}"
PER_GENE = {
    "bakta/assembly.gbff": "grep '\"EC:'",
    "bakta/assembly.gff3": "grep -o 'EC:[^;]*'",
    "bakta/assembly.tsv": FIELD.format(9),
    "bakta/proteins_mode.tsv": FIELD.format(5),
    "dram/aroney_annotations.tsv": "cut -f10 | grep -o 'EC:.*'",
    "dram/camper_test_annotations.tsv": "cat",
    "eggnog/emapper2gbk_betaox_annotation.tsv": FIELD.format(8),
    "eggnog/emapper2gbk_betaox_v2.emapper.annotations": FIELD.format(14),
    "eggnog/upstream_v7db.emapper.annotations": FIELD.format(11),
    "eggnog/v2.1.6_GTDB18040.emapper.annotations": FIELD.format(11),
    "genbank/fatty_acid_beta_oxydation_I_1.gbk": "grep /EC_number",
    "genbank/tca_cycle_ecoli.gbk": "grep /EC_number",
    "kofamscan/rbims_KEGG_bins.txt": (
        """awk '$1 == "*" && match($0, /EC:.*/) { ecs[$2] = ecs[$2] " " substr($0, RSTART) }"""
        " END { for (gene in ecs) print ecs[gene] }'"
    ),
    "minpath/demo.ec": "sort -u | cut -f2",
    "pf/metapathways_0.pf": """awk '/^(EC|METACYC)/ { printf "%s ", $2 } /^\\/\\// { print "" }'""",
    "pf/mpwt_NC_000913_3.pf": "grep '^EC' | cut -f2",
    "prokka/GTDB18040.gff": "grep -o 'eC_number=[^;]*'",
    "prokka/lactiplanti.gff": "grep -o 'eC_number=[^;]*'",
    "prokka/lactiplanti.tsv": FIELD.format(5),
}
ONCE_PER_LINE = """ | tr '\\t,;:="()[]' ' ' | awk '{ for (i = 1; i <= NF; i++)
    if ($i ~ /^[1-7]\\.[0-9-]+\\.[0-9-]+\\.[0-9a-z-]+$|RXN/ && !seen[NR, $i]++) print $i }'"""


@pytest.mark.skipif(not shutil.which("awk"), reason="no awk")
@pytest.mark.parametrize("name", PER_GENE)
def test_real_annotations_against_awk(shared, counts, name):
    path = shared / "data/formats" / name
    command = PER_GENE[name] + ONCE_PER_LINE
    expected = subprocess.check_output(command, shell=True, input=path.read_bytes()).decode()
    assert list(counts(read_enzymes(path).counts).values()) == [Counter(expected.split())]


@pytest.mark.parametrize(
    ("name", "skip"),
    [
        ("formats/picrust2/EC_pred_metagenome_unstrat.tsv", 1),
        ("formats/picrust2/ec_strat_test.txt.gz", 2),
        ("formats/picrust2/ec_unstrat_exp.txt.gz", 2),
        ("pathway/hot/reactions.tsv", 1),
    ],
)
def test_real_count_tables(shared, counts, name, skip):
    path = shared / "data" / name
    with (gzip.open if name.endswith(".gz") else open)(path, "rt") as lines:
        header, *rows = (line.rstrip("\n").split("\t") for line in lines)
    found = counts(read_enzymes(path).counts)
    assert list(found) == header[skip:]
    for position, sample in enumerate(header[skip:], skip):
        expected = Counter()
        for row in rows:
            expected[row[0].removeprefix("EC:")] += float(row[position]) * (row[0] != "other")
        assert found[sample] == pytest.approx(+expected)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("enzyme/biopython_proline.txt", "ENZYME flat file"),
        ("enzyme/biopython_lipoprotein.txt", "ENZYME flat file"),
        ("humann/example_HUMAnN_MetaCyc_abund.tsv", "a table of pathways"),
        ("minpath/demo.ec.minpath", "a MinPath report"),
        ("minpath/ec2path", "a table of pathways"),
        ("ptools/padmet_pathways.dat", "Pathway Tools"),
        ("ptools/padmet_reactions.dat", "Pathway Tools"),
    ],
)
def test_real_files_of_other_kinds(shared, name, kind):
    with pytest.raises(InputError, match=kind):
        read_enzymes(shared / "data/formats" / name)
