"""Mutate small files and feed them to every reader: `python -m tests.fuzz --seconds 60`.

A reader may succeed or raise `InputError`. Anything else, or a slow read, is a finding, and its
input is kept. This is not part of CI; each finding becomes a test.
"""

import argparse
import faulthandler
import logging
import random
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

from leads_jax import go
from leads_jax.errors import InputError
from leads_jax.formats import counts, definitions, enzymes
from leads_jax.formats.predictions import read_gene_list, read_predictions
from leads_jax.formats.triples import read_triples
from leads_jax.formats.vectors import read_ec_vectors
from tests.formats import test_annotations, test_counts, test_definitions, test_enzymes, test_obo
from tests.go.test_ontology import CHAIN
from tests.go.world import obo

SLOW_SECONDS, STUCK_SECONDS = 2, 20
LONG_RUNS = 0.03  # The share of pieces that are repeated, to find what takes quadratic time.
PIECES = [
    *"\t\n\r,;\"'#!|:=%-.*>/ \\\xa0\x0b\x85\ufeffé٣",
    *("\n\n", "//\n", "NA", "-1", "1e999", "9" * 30, "EC:", "1.1.1.1", "GO:0000001", "sample"),
    *("a", "A", "1.", "EC ", "(", "<", "&", "RXN", " + ", "[", "{"),
]


def seeds(folder):
    """Each reader with the texts that it starts from."""
    (folder / "reactions.dat").write_text(test_definitions.REACTIONS)
    (folder / "go.obo").write_text(obo(*CHAIN))
    ontology = go.read_ontology(folder / "go.obo")
    tables = list(test_counts.LAYOUTS.values())
    annotations = [text for text, _ in test_enzymes.GENOMES.values()]
    pathways = ["genome→PWY-1→TCA\na→1→0\nb→1→1\n", "sample→pathway→present\na→TCA→1\nb→TCA→0\n"]
    return [
        (enzymes.read_enzymes, annotations + tables),
        (partial(enzymes.read_enzymes, split="g|$"), annotations),
        (counts.read_ec_table, tables),
        (counts.read_label_table, pathways),
        (counts.read_calls, pathways),
        (
            definitions.read_definitions,
            [test_definitions.GAPSEQ, test_definitions.PATHWAYS, "P→1.1.1.1\nQ→2.2.2.2/2.2.2.3\n"],
        ),
        (definitions.read_transfers, ["EC-1.1.1.2→:TRANSFERRED-FROM→EC-1.1.1.1\n"]),
        (definitions.read_equations, [test_definitions.REACTIONS, "id→equation\nR→A => (2) B\n"]),
        (definitions.read_completeness, ["Name→Completeness\na→95.5\nb→7\n", "a,0.5\nb,1\n"]),
        (lambda path: go.read_ontology(path).lineage, [test_obo.TEXT, obo(*CHAIN)]),
        (
            lambda path: go.read_release(path, ontology).implied,
            [*test_annotations.FILES.values(), "g1→GO:0000001, GO:0000003\ng2→GO:0000002\n"],
        ),
        (read_gene_list, ["gene\ng1\ng2\n", "score→symbol\n1→a\n"]),
        (read_predictions, ["g1→GO:0000001→0.5\ng2→GO:0000002→1\nEND\n"]),
        (read_ec_vectors, ["2 2\n1.1.1.1 0.5 -1\n2.1.1.1 1e-3 2\n", "ec→a→b\n1.1.1.1→1→2\n"]),
        (read_triples, ["a→r→b\nb→r→c\n", "head,relation,tail,weight\na,r,b,2\n"]),
    ]


def mutate(text, rng):
    text = text.replace("→", rng.choice("\t\t\t\t,; "))
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(text))
        stop = start + rng.choice([0, 0, 1, 1, 5, 30, len(text)])
        piece = rng.choice([rng.choice(PIECES), "", text[start:stop][:60] * 2])
        repeats = 100_000 // max(len(piece), 1) if rng.random() < LONG_RUNS else 1
        text = text[:start] + piece * repeats + text[stop:]
    return text.encode(rng.choice(["utf-8"] * 8 + ["utf-16", "cp1252"]), "replace")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    rng, folder = random.Random(args.seed), Path(tempfile.mkdtemp(prefix="leads-jax-fuzz-"))
    cases = [(read, text) for read, texts in seeds(folder) for text in texts]
    findings, runs, path = set(), 0, folder / "input"
    print(f"If a read is stuck, this ends with its traceback, and its input is {path}")
    end = time.monotonic() + args.seconds
    while time.monotonic() < end:
        read, text = rng.choice(cases)
        path.write_bytes(mutate(text, rng))
        runs, start, finding = runs + 1, time.process_time(), None
        faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
        try:
            read(path)
        except InputError:
            pass
        except KeyboardInterrupt:
            break
        except BaseException as error:  # A panic in a Rust library is no Exception.
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "leads_jax" in frame.filename][-1]
            finding = f"{type(error).__name__} at {Path(ours.filename).name}:{ours.lineno}"
        if time.process_time() - start > SLOW_SECONDS:
            finding = f"slow read in run {runs}"
        if finding and finding not in findings:
            findings.add(finding)
            print(finding, path.rename(folder / f"finding-{len(findings)}"), flush=True)
    print(f"{runs} inputs, {len(findings)} findings")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main())
