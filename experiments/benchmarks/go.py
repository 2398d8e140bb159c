"""GO jobs beside their peers. Each takes one pair of releases.

python -m experiments.benchmarks.go pykeen --data FOLDER --only yeast_2020
"""

import argparse
import io
import os
import sys
import tempfile
import time
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from experiments import go_pairs
from experiments.benchmarks.figures import in_turns, report, seconds
from experiments.benchmarks.process import timed
from experiments.benchmarks.transe import PyKEEN
from leads_jax import go
from leads_jax.cli.runtime import Parser, run
from leads_jax.errors import require
from leads_jax.formats.output import check_outputs
from leads_jax.formats.text import read_text
from leads_jax.go import cafa
from leads_jax.go.methods.interface import Scorer
from leads_jax.go.methods.transe import entities_of_terms, training_graph
from leads_jax.go.ranking import TOP, best_terms

Results = dict[str, float]

QUICK = go.Settings("transe", epochs=10, **go_pairs.QUICK)
_LEADS_JAX = (sys.executable, "-m", "leads_jax", "go")


def process(label: str, *command: object) -> Results:
    """A command's time and peak memory. On Linux, the peak is at least this process's size."""
    before, cost = os.times(), timed(command)
    after = os.times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return {f"{label}, s": cost.seconds, f"{label}, CPU s": cpu, f"{label}, GB": cost.gigabytes}


class PeerModel(go.Model):
    """PyKEEN's vectors, ranked by its L1 distance."""

    def scorer(self, query: go.Release, terms: np.ndarray, depth: int) -> Scorer:
        entities, relations = self.parameters["entities"], self.parameters["relations"][0]
        ideal = entities[entities_of_terms(self.release)[terms]]
        ideal -= relations[query.ontology.aspects[terms]]
        genes = entities[self.release.positions(query.ids)]
        return lambda block: -cdist(genes[block], ideal, "cityblock").astype(np.float32)


def pykeen(args: argparse.Namespace, folder: Path) -> Results:
    """Training time, compilation included, and the `novel` MRR that it buys."""
    import optax  # noqa: F401  Neither side's time includes imports.

    pair, models, results = next(go_pairs.pairs(args)), {}, {}
    for name, settings in (("TransE, quick", QUICK), ("EASE", go.Settings("ease"))):
        start = time.perf_counter()
        models[name] = go.train(replace(pair.earlier), settings)
        results[f"{name}, s"] = time.perf_counter() - start
    graph = training_graph(pair.earlier, QUICK)
    peer = PyKEEN(graph.triples, len(graph.is_gene), int(graph.triples[:, 1].max()) + 1)
    results["PyKEEN, 30 epochs, s"] = seconds(lambda: peer.train(30))
    models["PyKEEN"] = PeerModel(pair.earlier, QUICK, peer.embeddings()._asdict())
    return results | {f"{n}, MRR": go.evaluate(m, pair.later)["mrr"][0] for n, m in models.items()}


def training(args: argparse.Namespace, folder: Path) -> Results:
    """`go train` as a whole process, with nothing compiled before."""
    ontology, annotations, _ = go_pairs.files(args)[0]
    os.environ["LEADS_JAX_CACHE"] = str(folder)
    train = [*_LEADS_JAX, "train", "--ontology", ontology, "--annotations", annotations]
    train += ["--out", folder / "model"]
    return process("default", *train) | process("transe", *train, "--method", "transe")


def reading(args: argparse.Namespace, folder: Path) -> Results:
    """The ontology and the earlier release, uncompressed, as goatools needs them."""
    from goatools.anno.gaf_reader import GafReader
    from goatools.obo_parser import GODag

    obo, gaf = folder / "go.obo", folder / "go.gaf"
    for path, source in zip((obo, gaf), go_pairs.files(args)[0], strict=False):
        path.write_text(read_text(source), "utf-8")
    ontology = go.read_ontology(obo)
    jobs = {
        "leads-jax, ontology, s": lambda: go.read_ontology(obo),
        "leads-jax, annotations, s": lambda: go.read_release(gaf, ontology),
        "goatools, ontology, s": lambda: GODag(str(obo), {"relationship"}, prt=None),
        "goatools, annotations, s": lambda: GafReader(str(gaf), prt=None),
    }
    with redirect_stdout(io.StringIO()):
        return in_turns(jobs, 3)


def cafaeval(args: argparse.Namespace, folder: Path) -> Results:
    """One submission, scored by `go evaluate` and by CAFA's evaluators as outside programs."""
    pair = next(go_pairs.pairs(args))
    model, known = pair.model(go.Settings(seed=args.seed)), pair.earlier
    asked = known.of_genes(known.ids.filter(cafa.truth(known, pair.later).sum(axis=1) > 0))
    submission = folder / "submissions" / "leads-jax.tsv"
    submission.parent.mkdir()
    cafa.write_submission(submission, asked, cafa.submission(asked, best_terms(model, asked, TOP)))
    model.save(folder / "model")
    (folder / "go.obo").write_text(read_text(go_pairs.files(args)[0][0]), "utf-8")
    _write_pairs(folder / "known.tsv", asked, asked.direct)
    # As in CAFA, a gene is a target only in the aspects where it has gained something.
    _write_pairs(folder / "truth.tsv", asked, cafa.truth(asked, pair.later))
    later = go.read_release(folder / "truth.tsv", known.ontology)
    bits = pl.DataFrame([known.ontology.ids, pl.Series("ia", cafa.information_accretion(known))])
    bits.write_csv(folder / "ia.tsv", separator="\t", include_header=False)

    ours = ["evaluate", "--model", folder / "model", "--later", folder / "truth.tsv"]
    ours += ["--protocol", "cafa", "--predictions", submission]
    results: Results = {"predictions": read_text(submission).count("\n")}
    results |= process("leads-jax", *_LEADS_JAX, *ours)
    inputs = (folder / "go.obo", submission.parent, folder / "truth.tsv", "-ia", folder / "ia.tsv")
    # The original evaluator has no partial-knowledge setting, so there nothing counts as known.
    blank = replace(known, rows=known.rows.clear())
    for name, program, given, flags in (
        ("cafaeval-protea", args.protea, known, ("-known", folder / "known.tsv")),
        ("cafaeval", args.cafaeval, blank, ()),
    ):
        if program:
            common = ("-no_orphans", "-threads", os.cpu_count(), "-log_level", "error")
            results |= process(name, program, *inputs, *common, *flags, "-out_dir", folder / name)
            scores = cafa.read_submission(submission, given)
            found = cafa.metrics(known, cafa.truth(given, later), scores)
            results |= _differences(name, found, folder / name / "evaluation_all.tsv")
    return results


def _write_pairs(path: Path, release: go.Release, annotations: csr_array) -> None:
    genes, terms = annotations.nonzero()
    pairs = pl.DataFrame([release.ids.gather(genes), release.ontology.ids.gather(terms)])
    pairs.write_csv(path, separator="\t", include_header=False)


def _differences(peer: str, ours: dict[str, Results], curves: Path) -> Results:
    best = {"fmax": pl.max("f"), "weighted_fmax": pl.max("f_w"), "smin": pl.min("s_w")}
    theirs = pl.read_csv(curves, separator="\t").group_by("ns").agg(**best).sort("ns")
    return {
        f"{row['ns']}, {name}: {side}": value
        for row in theirs.iter_rows(named=True)
        for name in best
        for side, value in ((peer, row[name]), (f"ours, as {peer}", ours[row["ns"]][name]))
    }


JOBS = {job.__name__: job for job in (pykeen, training, reading, cafaeval)}


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    go_pairs.add_flags(parser)
    parser.add_argument("--protea", metavar="PROGRAM", help="cafaeval-protea's `cafaeval`")
    parser.add_argument("--cafaeval", metavar="PROGRAM", help="the original `cafaeval`")
    args = parser.parse_args()
    require(len(go_pairs.files(args)) == 1, "name one pair, with --only or --pair")
    check_outputs([args.json], go_pairs.files(args)[0])
    with tempfile.TemporaryDirectory() as folder:
        report(JOBS[args.job](args, Path(folder)), args.json)


if __name__ == "__main__":
    sys.exit(run(main, tuned=False))
