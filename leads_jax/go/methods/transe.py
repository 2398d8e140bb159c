"""TransE on the graph of genes and terms, with or without the True Path Rule's triples."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np
from scipy.sparse import csr_array

from leads_jax import embedding
from leads_jax.embedding.transe import pairwise_distance
from leads_jax.errors import require
from leads_jax.go.methods.interface import Hooks, Parameters, Request, Scorer
from leads_jax.go.release import Release
from leads_jax.go.settings import Settings
from leads_jax.go.sparse import scale_rows, without
from leads_jax.go.splits import hold_out, novel_annotations

EMBEDDING = embedding.Settings(corrupt="tail", penalty=1e-3, init_scale=0.02, learning_rate=0.3)
# A term is drawn as a negative this many times as often as a gene. With no genes among the
# negatives, nothing teaches the model that a gene is no tail.
_TERM_TICKETS = 20
_HIERARCHY = ("is_a", "part_of")


class Graph(NamedTuple):
    """Entities are the genes, then the vocabulary. Relations are the aspects, is_a and part_of."""

    triples: np.ndarray
    weights: np.ndarray
    is_gene: np.ndarray


def training_graph(known: Release, settings: Settings) -> Graph:
    """Annotations, the links between their terms, and for "transe-tpr" their ancestors."""
    ontology, entity = known.ontology, entities_of_terms(known)
    links = ontology.tables.links
    child, parent = (entity[ontology.index(links[end])] for end in ("child", "parent"))
    relation = len(ontology.aspect_names) + (links["relation"] == _HIERARCHY[1]).to_numpy()
    triples = [annotation_triples(known, known.direct)]
    triples.append(np.stack([child, relation, parent], axis=1)[child >= 0])
    weights = np.ones(sum(map(len, triples)), np.float32)
    if settings.method == "transe-tpr":
        inferred = without(ontology.upward(known.direct, settings.tpr_depth), known.direct)
        triples.append(annotation_triples(known, inferred))
        weights = np.append(weights, np.full(inferred.nnz, settings.tpr_weight, np.float32))
    is_gene = np.arange(len(known.genes) + len(known.vocabulary)) < len(known.genes)
    return Graph(np.concatenate(triples).astype(np.int32), weights, is_gene)


def entities_of_terms(known: Release) -> np.ndarray:
    """Each term's entity, or -1 outside the vocabulary."""
    entity = np.full(len(known.ontology), -1, np.int32)
    entity[known.vocabulary] = len(known.genes) + np.arange(len(known.vocabulary))
    return entity


def annotation_triples(known: Release, annotations: csr_array) -> np.ndarray:
    genes, terms = annotations.sorted_indices().nonzero()
    return np.stack([genes, known.ontology.aspects[terms], entities_of_terms(known)[terms]], 1)


def fit(known: Release, settings: Settings, hooks: Hooks) -> Parameters:
    sizes = {name: getattr(settings, name) for name in ("dim", "batch", "negatives", "epochs")}
    chosen = replace(EMBEDDING, **sizes)
    if settings.early_stopping:
        chosen = replace(chosen, epochs=_best_epochs(known, settings, chosen, hooks))
    model, _ = _train(known, settings, chosen, hooks)
    return model._asdict()


def _train(
    known: Release,
    settings: Settings,
    chosen: embedding.Settings,
    hooks: Hooks,
    validate: Callable[[embedding.Embeddings], float] | None = None,
) -> tuple[embedding.Embeddings, embedding.Run]:
    graph, key = training_graph(known, settings), jax.random.key(settings.seed)
    sizes = len(graph.is_gene), len(known.ontology.aspect_names) + len(_HIERARCHY)
    resume = None
    if hooks.checkpoint:
        inputs = {"graph": graph, "settings": (settings, chosen)}
        resume = hooks.checkpoint.restore(embedding.start(key, *sizes, chosen), inputs)

    def after_epoch(run: embedding.Run) -> None:
        if hooks.checkpoint:
            hooks.checkpoint.save(run)
        hooks.progress(run.epochs, chosen.epochs)

    return embedding.fit(
        key,
        graph.triples,
        *sizes,
        chosen,
        weights=graph.weights,
        pools=embedding.make_pools(np.zeros(sizes[0]), np.where(graph.is_gene, 1, _TERM_TICKETS)),
        validate=validate,
        callback=after_epoch,
        resume=resume,
    )


def _best_epochs(
    release: Release, settings: Settings, chosen: embedding.Settings, hooks: Hooks
) -> int:
    known = hold_out(release, seed=settings.seed)
    held = annotation_triples(known, novel_annotations(known, release))
    require(len(held), f"{release.source}: too few annotations for a validation split")
    held = np.random.default_rng(settings.seed).permutation(held)[:2000]
    true = embedding.Pairs(*release.implied[held[:, 0]][:, known.vocabulary].nonzero())
    terms = entities_of_terms(known)[known.vocabulary]

    def validate(model: embedding.Embeddings) -> float:
        score = embedding.scorer(model, candidates=terms)
        ranks = embedding.rank(score, held[:, :2], held[:, 2] - len(known.genes), true)
        return embedding.rank_metrics(ranks)["mrr"]

    _, run = _train(known, settings, chosen, Hooks(hooks.progress), validate=validate)
    return int(run.scores.argmax()) + 1


def scorer(parameters: Parameters, known: Release, request: Request) -> Scorer:
    """A softmax of minus the distance, over each aspect's terms.

    A new gene sits at the mean of the places that its terms point back to.
    """
    query, terms, _ = request
    entities, relations = parameters["entities"], parameters["relations"][0]
    aspects = known.ontology.aspects[known.vocabulary]
    # The gene that would suit each term best: h + r - t is h - (t - r).
    ideal = entities[len(known.genes) :] - relations[aspects]
    annotated = query.direct[:, known.vocabulary]
    genes = scale_rows(annotated, 1 / np.maximum(annotated.sum(axis=1), 1)) @ ideal
    rows = known.positions(query.ids)
    trained = (rows >= 0) & (known.direct.sum(axis=1)[rows] > 0)
    genes[trained] = entities[rows[trained]]
    columns = entities_of_terms(known)[terms] - len(known.genes)
    targets = jax.device_put((ideal, np.eye(aspects.max() + 1, dtype=np.float32)[aspects]))

    def score(block: slice) -> np.ndarray:
        chances = np.asarray(_softmax(genes[block], *targets))
        return chances.take(np.maximum(columns, 0), axis=1) * (columns >= 0)

    return score


@jax.jit
def _softmax(genes: jax.Array, terms: jax.Array, aspects: jax.Array) -> jax.Array:
    closeness = jax.numpy.exp(-pairwise_distance(genes, terms))
    return closeness / (closeness @ aspects @ aspects.T)
