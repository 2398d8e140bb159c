"""TransE's training and ranking speed beside PyKEEN and a hand-written sparse PyTorch loop.

python -m experiments.benchmarks.transe --data FOLDER    # train.txt.gz and test.txt.gz
python -m experiments.benchmarks.transe --entities 1000000    # size alone, on a random graph
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import numpy as np
import polars as pl

from experiments.benchmarks.figures import report, seconds
from leads_jax import embedding, kg
from leads_jax.cli.runtime import Parser, run
from leads_jax.formats.output import check_outputs
from leads_jax.formats.triples import COLUMNS
from leads_jax.kg.links import Ranker

#: What all three sides train. PyKEEN alone also scales its entities to length 1.
CLASSIC = embedding.Settings(
    loss="margin", negatives=1, reciprocal=False, batch=1024, learning_rate=0.2, epochs=8
)


class PyKEEN:
    """PyKEEN's TransE with its default loss and sampler, on (head, relation, tail) ids."""

    def __init__(
        self,
        triples: np.ndarray,
        entities: int,
        relations: int,
        optimizer: str = "Adam",
        **model: Any,
    ) -> None:
        """`model` goes to PyKEEN's `TransE`; the default is 128 dimensions and its L1 norm."""
        import torch
        from pykeen.models import TransE
        from pykeen.training import SLCWATrainingLoop
        from pykeen.triples import CoreTriplesFactory

        self.triples = CoreTriplesFactory(torch.tensor(triples).long(), entities, relations)
        arguments: dict[str, Any] = {"embedding_dim": 128, "random_seed": 0} | model
        self.model = TransE(triples_factory=self.triples, **arguments)
        self.loop = SLCWATrainingLoop(
            model=self.model, triples_factory=self.triples, optimizer=optimizer
        )

    def train(self, epochs: int, batch: int = 1024) -> None:
        self.loop.train(self.triples, epochs, batch_size=batch, use_tqdm=False, pin_memory=False)

    def embeddings(self) -> embedding.Embeddings:
        entities, relations = (
            table[0]().detach().numpy()
            for table in (self.model.entity_representations, self.model.relation_representations)
        )
        return embedding.Embeddings(entities, relations[None])

    def mean_rank(self, test: np.ndarray, batch: int) -> float:
        import torch
        from pykeen.evaluation import RankBasedEvaluator

        return (
            RankBasedEvaluator()
            .evaluate(
                self.model,
                torch.tensor(test).long(),
                batch_size=batch,
                additional_filter_triples=[self.triples.mapped_triples],
                use_tqdm=False,
            )
            .get_metric("both.realistic.arithmetic_mean_rank")
        )


def torch_epoch(triples: np.ndarray, entities: int, relations: int, optimizer: str) -> Callable:
    """An epoch of `CLASSIC` in plain PyTorch, with sparse gradients and no data loader."""
    import torch

    nodes, edges = (torch.nn.Embedding(n, CLASSIC.dim, sparse=True) for n in (entities, relations))
    update = getattr(torch.optim, optimizer)([nodes.weight, edges.weight], lr=CLASSIC.learning_rate)
    data = torch.tensor(triples).long()

    def epoch() -> None:
        for batch in data[torch.randperm(len(data))].split(CLASSIC.batch):
            flip = torch.rand(len(batch)) < 0.5
            ends = torch.where(flip[:, None], batch[:, [2, 0]], batch[:, [0, 2]])
            ids = torch.cat([ends.T, torch.randint(entities, (1, len(batch)))])
            anchor, answer, negative = nodes(ids)
            point = anchor + (1 - 2 * flip.float())[:, None] * edges(batch[:, 1])
            gap = (point - answer).norm(dim=1) - (point - negative).norm(dim=1)
            update.zero_grad()
            torch.relu(CLASSIC.margin + gap).sum().backward()
            update.step()

    return epoch


def timed_fit(*arguments: Any, **options: Any) -> tuple[embedding.Embeddings, list[float]]:
    """The model and each epoch's time. The first includes the start and compilation."""
    marks = [time.perf_counter()]
    model, _ = embedding.fit(
        jax.random.key(0),
        *arguments,
        callback=lambda _: marks.append(time.perf_counter()),
        **options,
    )
    return model, [end - start for start, end in pairwise(marks)]


def training_speed(triples: np.ndarray, sizes: tuple[int, int]) -> dict[str, float]:
    """Triples a second after a first epoch, for each side and optimiser.

    An epoch gets cheaper as triples pass the margin, so we and the loop time the same ones.
    """
    results = {}
    for name, optimizer in (("SGD", embedding.row_sgd), ("row Adagrad", embedding.row_adagrad)):
        _, times = timed_fit(triples, *sizes, CLASSIC, optimizer=optimizer)
        results[f"leads-jax, {name}, triples/s"] = len(triples) / float(np.median(times[1:]))
        results[f"leads-jax, {name}, first epoch with compilation, s"] = times[0]
    for name in ("SGD", "Adagrad", "SparseAdam"):
        epoch = torch_epoch(triples, *sizes, name)
        epoch()
        results[f"PyTorch loop, {name}, triples/s"] = len(triples) / seconds(
            epoch, CLASSIC.epochs - 1
        )
    for name in ("SGD", "Adam"):
        PyKEEN(triples[:2048], *sizes, name, scoring_fct_norm=2).train(1)
        peer = PyKEEN(triples, *sizes, name, scoring_fct_norm=2)
        results[f"PyKEEN, {name}, triples/s"] = len(triples) / seconds(partial(peer.train, 1))
    return results


def ranking_speed(
    triples: np.ndarray, test: np.ndarray, sizes: tuple[int, int]
) -> dict[str, float]:
    """Filtered queries a second on the same weights, building the filter included."""
    peer, sample = PyKEEN(triples, *sizes, scoring_fct_norm=2), test[:48]
    model = peer.embeddings()

    def mean_rank(test: np.ndarray) -> float:
        return Ranker(test, np.vstack([triples, test]), CLASSIC, sizes[1])(model)["mean_rank"]

    results = {
        "leads-jax, first ranking with compilation, s": seconds(lambda: mean_rank(test)),
        "leads-jax, queries/s": 2 * len(test) / seconds(lambda: mean_rank(test), 3),
        "leads-jax, mean rank on PyKEEN's sample": mean_rank(sample),
        "PyKEEN, mean rank on its sample": peer.mean_rank(sample, 1),
    }
    for batch in (1, 4, 16):
        job = partial(peer.mean_rank, sample, batch)
        results[f"PyKEEN, batch {batch}, queries/s"] = 2 * len(sample) / seconds(job, 3)
    block = np.asarray(model.entities)[:1024]
    product = seconds(lambda: block @ np.transpose(model.entities), 3)
    return results | {"NumPy's matrix product alone, queries/s": len(block) / product}


def at_size(entities: int, relations: int = 100) -> dict[str, float]:
    """From a file to ranks with the default settings, for one epoch of three triples an entity."""
    ids = np.random.default_rng(0).integers((entities, relations, entities), size=(3 * entities, 3))
    results = {}

    def timed(name: str, job: Callable[[], Any]) -> Any:
        start, result = time.process_time(), job()
        results[f"{name}, CPU s"] = time.process_time() - start
        return result

    with tempfile.TemporaryDirectory() as folder:
        table, saved = Path(folder, "triples.tsv"), Path(folder, "model")
        pl.DataFrame(ids, COLUMNS).write_csv(table, separator="\t")
        triples = timed("reading", lambda: kg.read_triples(table))
        settings = replace(kg.DEFAULTS["softmax"], epochs=1)
        timed("one epoch, and saving", lambda: kg.train(triples, settings).save(saved))
        model = timed("loading", lambda: kg.load(saved))
        test = triples[:250].rename({"head": "tail", "tail": "head"})
        timed("ranking 500 queries", lambda: kg.evaluate(model, test))
        results["model file, GB"] = saved.stat().st_size / 1e9
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return results | {"peak memory, GB": peak / (1e9 if sys.platform == "darwin" else 1e6)}


def main() -> None:
    parser = Parser(description=__doc__)
    graph = parser.add_mutually_exclusive_group(required=True)
    graph.add_argument("--data", type=Path, help="a folder with train.txt.gz and test.txt.gz")
    graph.add_argument("--entities", type=int, help="time a random graph of this size instead")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    check_outputs([args.json], [args.data])
    if args.data:
        train, test = (kg.read_triples(args.data / f"{part}.txt.gz") for part in ("train", "test"))
        names = kg.Vocabulary.of(train)
        triples, asked = names.encode(train), names.encode(test)
        sizes = len(names.entities), len(names.relations)
        results = training_speed(triples, sizes)
        results |= ranking_speed(triples, asked[(asked >= 0).all(axis=1)], sizes)
    else:
        results = at_size(args.entities)
    report(results, args.json)


if __name__ == "__main__":
    sys.exit(run(main, tuned=False))
