"""The public functions, each with the names of the arguments that it is timed on.

With no arguments, this lists them with the files that they need. With a name, a folder of inputs
and a number of calls, it times one. Pure functions are timed under `jit`.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import jax
import numpy as np

from experiments.benchmarks.everything.inputs import ECS, PATHWAYS
from leads_jax import embedding, go, kg, multilabel, pathways
from leads_jax.datasets.simulated import simulate
from leads_jax.formats.definitions import read_equations
from leads_jax.formats.output import write_table
from leads_jax.pathways import pathway2vec
from leads_jax.report.pathways import write_report
from leads_jax.workflows import enzyme_genes

Job = tuple[Callable[..., Any], str]
"""A function, and its arguments: other entries of `JOBS` or `_ARGUMENTS`, or else input files."""

_PENALTY = multilabel.Penalty(1.0)
_TRANSE = replace(kg.DEFAULTS["softmax"], epochs=5)
_ACQUISITION = multilabel.acquisition


def _leads_step(key: Any, state: Any, x: Any, y: Any) -> Any:
    batch = multilabel.Batch(x[None], y[None], np.ones((1, len(x)), np.float32))  # type: ignore[arg-type]
    optimizer = multilabel.proximal(0.01)
    return multilabel.step(key, state, batch, optimizer=optimizer, penalty=_PENALTY, samples=1000)


def _transe(function: Callable[..., Any], most: int | None = None) -> Callable[..., Any]:
    def run(key: Any, state: Any, ids: Any) -> Any:
        triples = embedding.Triples(ids[:most], np.ones(len(ids[:most]), np.float32))
        pools = embedding.make_pools(np.zeros(len(state.entities.rows)))
        return function(key, state, triples, settings=_TRANSE, pools=pools)

    return jax.jit(run)


def _random(*shape: int) -> jax.Array:
    return jax.device_put(np.random.default_rng(0).random(shape, np.float32))


# Arrays that must be on the device at once have a tenth of the genomes, and a report a fiftieth.
_ARGUMENTS: dict[str, Job] = {
    "key": (partial(jax.random.key, 0), ""),
    "x": (lambda ecs: ecs.values.sign(), "pathways.read_ec_table"),
    "y": (lambda labels: labels.values, "pathways.read_label_table"),
    "genomes": (len, "pathways.read_completeness"),
    "block": (lambda n: _random(n // 10, ECS), "genomes"),
    "truth": (lambda n: _random(n // 10, PATHWAYS).round(), "genomes"),
    "chances": (lambda n: _random(3, n // 10, PATHWAYS), "genomes"),
    "positives": (lambda truth: truth.sum(0), "truth"),
    "frequencies": (lambda: np.full(PATHWAYS, 0.1, np.float32), ""),
    "params": (lambda: multilabel.Params(_random(3, PATHWAYS, ECS), _random(3, PATHWAYS)), ""),
    "member": (lambda params: jax.tree.map(lambda a: a[0], params), "params"),
    "weights": (lambda member: member.weights, "member"),
    "calls": (lambda found: found.calls, "pathways.predict"),
    "page": (
        lambda model, ecs: pathways.predict(
            model, ecs._replace(samples=ecs.samples[::50], values=ecs.values[::50])
        ),
        "pathways.load pathways.read_ec_table",
    ),
    "equations": (read_equations, "equations.tsv"),
    "later": (lambda path, m: go.read_release(path, m.release.ontology), "later.gaf go.load"),
    "test": (kg.read_triples, "test.tsv"),
    "queries": (lambda test: test.with_columns(tail=np.repeat("?", len(test))), "test"),
    "ids": (lambda model: model.known, "kg.load"),
    "asked": (lambda ids: ids[:3000, :2], "ids"),
    "answers": (lambda ids: ids[:3000, 2], "ids"),
    "vectors": (lambda model: model.embeddings, "kg.load"),
    "entities": (lambda vectors: len(vectors.entities), "vectors"),
}
JOBS: dict[str, Job] = {
    "pathways.read_enzymes": (pathways.read_enzymes, "ec.tsv"),
    "pathways.read_ec_table": (pathways.read_ec_table, "ec.tsv"),
    "pathways.read_label_table": (pathways.read_label_table, "labels.tsv"),
    "pathways.read_definitions": (pathways.read_definitions, "map.tsv"),
    "pathways.read_transfers": (pathways.read_transfers, "transfers.tsv"),
    "pathways.read_completeness": (pathways.read_completeness, "completeness.tsv"),
    "pathways.train": (
        pathways.train,
        "pathways.read_ec_table pathways.read_label_table pathways.read_definitions",
    ),
    "pathways.select": (pathways.select, "pathways.read_ec_table pathways.read_label_table"),
    "pathways.load": (pathways.load, "pathways.model"),
    "pathways.predict": (pathways.predict, "pathways.load pathways.read_ec_table"),
    "pathways.methods": (pathways.methods, "pathways.load"),
    "pathways.evaluate": (pathways.evaluate, "pathways.read_label_table calls"),
    "pathway2vec.build_graph": (pathway2vec.build_graph, "pathways.read_definitions equations"),
    "pathway2vec.embed_ecs": (
        partial(pathway2vec.embed_ecs, settings=replace(pathway2vec.PAPER, walks_per_node=3)),
        "pathways.read_definitions equations",
    ),
    "simulated.simulate": (lambda n: simulate(0, n, ECS, PATHWAYS), "genomes"),
    "output.write_table": (write_table, "calls written.tsv"),
    "report.write_report": (
        lambda path, p: write_report(path, p.calls, p.samples, {}),
        "page.html page",
    ),
    "go.read_ontology": (go.read_ontology, "go.obo"),
    "go.read_release": (go.read_release, "earlier.gaf go.read_ontology"),
    "go.train": (go.train, "go.read_release"),
    "go.load": (go.load, "go.model"),
    "go.suggest": (go.suggest, "go.load"),
    "go.evaluate": (go.evaluate, "go.load later"),
    "enzyme_genes.read_gaf_genome": (enzyme_genes.read_gaf_genome, "earlier.gaf go.read_ontology"),
    "enzyme_genes.candidate_genes": (
        partial(enzyme_genes.candidate_genes, ecs=[f"1.1.1.{n}" for n in range(1, 51)]),
        "go.load",
    ),
    "kg.read_triples": (kg.read_triples, "train.tsv"),
    "kg.train": (partial(kg.train, settings=_TRANSE), "kg.read_triples"),
    "kg.load": (kg.load, "kg.model"),
    "kg.predict": (kg.predict, "kg.load queries"),
    "kg.evaluate": (kg.evaluate, "kg.load test"),
    "multilabel.fit": (multilabel.fit, "key x y"),
    "multilabel.sweep": (
        lambda x, y: multilabel.sweep(lambda n: multilabel.fit(jax.random.key(n), x, y), range(3)),
        "x y",
    ),
    "multilabel.predict": (multilabel.predict, "params x"),
    "multilabel.member_probabilities": (jax.jit(multilabel.member_probabilities), "params block"),
    "multilabel.vote": (jax.jit(multilabel.vote), "chances"),
    "multilabel.skill": (multilabel.skill, "params block truth"),
    "multilabel.call": (jax.jit(multilabel.call), "chances"),
    "multilabel.init": (
        jax.jit(partial(multilabel.init, multilabel.proximal(0.01), 1, ECS)),
        "frequencies",
    ),
    "multilabel.step": (jax.jit(_leads_step), "key multilabel.init block truth"),
    "multilabel.logits": (jax.jit(multilabel.logits), "member block"),
    "multilabel.logistic_loss": (jax.jit(multilabel.logistic_loss), "truth truth"),
    "multilabel.l21_norm": (jax.jit(multilabel.l21_norm), "weights"),
    "acquisition.entropy": (jax.jit(_ACQUISITION.entropy), "chances"),
    "acquisition.mutual_information": (jax.jit(_ACQUISITION.mutual_information), "chances"),
    "acquisition.variation_ratios": (
        jax.jit(partial(_ACQUISITION.variation_ratios, k=50)),
        "chances",
    ),
    "acquisition.npsp": (jax.jit(partial(_ACQUISITION.npsp, k=50)), "chances truth positives"),
    "metrics.evaluate": (jax.jit(multilabel.metrics.evaluate), "truth truth"),
    "metrics.statistics": (multilabel.metrics.statistics, "x y"),
    "embedding.fit": (partial(embedding.fit, relations=10, settings=_TRANSE), "key ids entities"),
    "embedding.init": (
        jax.jit(partial(embedding.init, relations=10, settings=_TRANSE), static_argnums=1),
        "key entities",
    ),
    "embedding.step": (_transe(embedding.step, _TRANSE.batch), "key embedding.init ids"),
    "embedding.epoch": (_transe(embedding.epoch), "key embedding.init ids"),
    "embedding.score_triples": (jax.jit(embedding.score_triples), "vectors ids"),
    "embedding.scorer": (embedding.scorer, "vectors"),
    "embedding.rank": (embedding.rank, "embedding.scorer asked answers"),
    "embedding.rank_metrics": (embedding.rank_metrics, "embedding.rank"),
    "embedding.top_k": (partial(embedding.top_k, k=10), "embedding.scorer asked"),
}
_ALL = JOBS | _ARGUMENTS


def files(name: str) -> str:
    """The files that a job reads, or that its arguments are made from."""
    return " ".join(map(files, _ALL[name][1].split())) if name in _ALL else name


def measure(name: str, folder: Path, repeats: int) -> list[float]:
    @cache
    def value(name: str) -> Any:
        return _ALL[name][0](*map(value, _ALL[name][1].split())) if name in _ALL else folder / name

    function, names = JOBS[name]
    arguments, seconds = jax.block_until_ready([value(name) for name in names.split()]), []
    for _ in range(repeats):
        start = time.perf_counter()
        jax.block_until_ready(function(*arguments))
        seconds.append(time.perf_counter() - start)
    return seconds


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(json.dumps({name: files(name) for name in JOBS}))
    else:
        found = measure(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
        Path(sys.argv[2], "seconds.json").write_text(json.dumps(found))
