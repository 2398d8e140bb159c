"""pathway2vec's skip-gram beside gensim on the same walks: speed, and what each has learnt.

python -m experiments.benchmarks.skipgram --definitions FILE --equations FILE
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import scipy.sparse
from sklearn.metrics import roc_auc_score

from experiments.benchmarks.figures import report, seconds
from leads_jax.cli.runtime import Parser, run
from leads_jax.embedding import skipgram
from leads_jax.embedding.walks import Graph, random_walks
from leads_jax.formats.definitions import Definitions, read_definitions, read_equations
from leads_jax.formats.output import check_outputs
from leads_jax.formats.vectors import read_ec_vectors
from leads_jax.pathways.pathway2vec import PAPER, build_graph


def closeness(ecs: list[str], vectors: np.ndarray, definitions: Definitions) -> dict[str, float]:
    """How well cosine similarity tells the ECs of one pathway from other pairs.

    Superpathways, and partial numbers such as 1.1.1.-, which join unrelated things, are left out.
    """
    row_of = {ec: row for row, ec in enumerate(ecs) if "-" not in ec}
    base = definitions.pathways.filter(superpathway=False).with_row_index("column")
    steps = definitions.steps.join(base, "pathway").select("column", "ecs").iter_rows()
    cells = np.array([(row_of[ec], at) for at, names in steps for ec in names if ec in row_of])
    rows, compact = np.unique(cells[:, 0], return_inverse=True)
    members = scipy.sparse.csr_array((np.ones(len(cells)), (compact, cells[:, 1])))
    together = (members @ members.T).toarray() > 0
    np.fill_diagonal(together, False)
    unit = vectors[rows] / np.linalg.norm(vectors[rows], axis=1, keepdims=True)
    cosine = unit @ unit.T
    np.fill_diagonal(cosine, -1)
    pairs = np.triu_indices(len(rows), 1)
    nearest = together[np.arange(len(rows)), cosine.argmax(axis=1)]
    return {
        "AUC of pairs in one pathway": roc_auc_score(together[pairs], cosine[pairs]),
        "nearest EC shares a pathway": nearest[together.any(axis=1)].mean(),
    }


def train_ours(graph: Graph, rounds: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """What `skipgram.fit` does after drawing its walks; the time includes compilation."""
    states = []

    def train() -> None:
        first, *keys = jax.random.split(jax.random.key(1), 1 + len(rounds))
        noise, state = skipgram.make_noise(graph), skipgram.init(first, len(rounds[0]), PAPER)
        for done, (key, walks) in enumerate(zip(keys, rounds, strict=True)):
            rate = PAPER.learning_rate * (1 - done / len(rounds))
            state = skipgram.epoch(
                key, state, walks, settings=PAPER, noise=noise, learning_rate=rate
            )
        states.append(np.asarray(state.centres.rows))

    taken = seconds(train)
    return states[0], taken


def train_gensim(rounds: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """The time leaves out the making of sentences and of the vocabulary."""
    from gensim.models import Word2Vec

    words = np.arange(len(rounds[0])).astype(str).astype(object)
    shuffled = np.random.default_rng(0).permutation
    sentences = [walk for walks in rounds for walk in words[shuffled(walks)].tolist()]
    model = Word2Vec(
        vector_size=PAPER.dim,
        window=PAPER.window,
        negative=PAPER.negatives,
        sg=1,
        sample=0,
        min_count=1,
        workers=os.cpu_count(),
    )
    model.build_vocab(sentences)
    taken = seconds(lambda: model.train(sentences, total_examples=len(sentences), epochs=1))
    return model.wv[words.tolist()], taken


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--definitions", type=Path, required=True)
    parser.add_argument("--equations", type=Path, required=True)
    parser.add_argument("--walks-per-node", type=int, default=2)
    parser.add_argument("--vectors", type=Path, help="only measure the closeness of these vectors")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    check_outputs([args.json], [args.definitions, args.equations, args.vectors])
    definitions = read_definitions(args.definitions)
    if args.vectors:
        report(closeness(*read_ec_vectors(args.vectors), definitions), args.json)
        return

    settings = replace(PAPER, walks_per_node=args.walks_per_node)
    names, graph = build_graph(definitions, read_equations(args.equations))
    walk, rounds = jax.jit(random_walks, static_argnums=3), []

    def draw() -> None:
        for key in jax.random.split(jax.random.key(0), settings.walks_per_node):
            rounds.append(np.asarray(walk(key, graph, np.arange(len(names)), settings.walk)))

    results = {"walks with compilation, s": seconds(draw), "nodes visited": np.size(rounds)}
    ours, results["leads-jax with compilation, s"] = train_ours(graph, rounds)
    theirs, results["gensim, s"] = train_gensim(rounds)
    chance = np.random.default_rng(0).normal(size=ours.shape)
    ecs = names[: np.count_nonzero(graph.types == 0)]
    for side, vectors in {"leads-jax": ours, "gensim": theirs, "random": chance}.items():
        found = closeness(ecs, vectors, definitions)
        results |= {f"{side}, {name}": float(value) for name, value in found.items()}
    report(results, args.json)


if __name__ == "__main__":
    sys.exit(run(main, tuned=False))
