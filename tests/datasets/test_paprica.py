import gzip

import numpy as np
import polars as pl
import pytest

from leads_jax.datasets import paprica
from leads_jax.errors import InputError

FILES = {
    "paprica_pathways.col": "UNIQUE-ID\tNAME\nPWY-1\t&beta;-oxidation\nPWY-2\ttwo\nPWY-3\ttwo\n",
    "gapseq_meta_pwy.tbl": "id\tname\n|PWY-4|\tglycolysis\n|PWY-5|\t&beta;-oxidation\n",
    "paprica_archaea_terminal_ec.csv.gz": ",2.7.7.7,1.1.1.1\nG2,2.0,\nG3,,\nG1,1.0,3.0\n",
    "paprica_archaea_terminal_paths.csv.gz": (
        ",&beta;-oxidation,<i>β</i>-oxidation,two,glycolysis\nG1,1.0,1.0,1.0,\nG2,,,,1.0\nG3,,,,1.0\n"
    ),
    "paprica_archaea_genome_data.final.csv.gz": (
        "# assembly_accession,taxid,organism_name\n"
        'G2,5,"Candidatus Aus bus, strain 1"\nG1,6,[Cus] dus\nG3,7,Eus fus\n'
    ),
}


def test_synonyms_merge_and_empty_genomes_and_ambiguous_names_go(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_bytes(gzip.compress(text.encode()))
    monkeypatch.setattr(paprica, "fetch", tmp_path.joinpath)
    ecs, labels, genomes = paprica.load_paprica(["archaea"])
    assert ecs.samples == labels.samples == genomes["genome"].to_list() == ["G1", "G2"]
    assert ecs.values.toarray().tolist() == [[3, 1], [0, 2]]
    assert labels.columns == ["PWY-1", "PWY-4"]
    assert labels.values.toarray().tolist() == [[1, 0], [0, 1]]
    assert genomes["genus"].to_list() == ["Cus", "Aus"]


def test_an_unknown_domain_is_refused():
    with pytest.raises(InputError, match="bacteria and archaea"):
        paprica.load_paprica(["fungi"])


def test_the_real_bacteria_equal_the_clean_tables(shared, monkeypatch):
    monkeypatch.setenv("LEADS_JAX_DATA", str(shared / "data/downloads"))
    ecs, labels, genomes = paprica.load_paprica(["bacteria"])
    folder = shared / "data/pathway/bacteria"
    clean = pl.read_csv(folder / "genomes.tsv.gz", separator="\t").sort("genome")
    assert genomes.select("genome", "genus").equals(clean.select("genome", "genus"))
    for table, name in ((ecs, "test_ec"), (labels, "test_pathways")):
        expected = pl.read_csv(folder / f"{name}.tsv.gz", separator="\t", infer_schema_length=1)
        assert table.columns == sorted(expected.columns[1:])
        rows = np.searchsorted(table.samples, expected["genome"].to_list())
        assert np.array_equal(table.values[rows].toarray(), expected[table.columns].to_numpy())
