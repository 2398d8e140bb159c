"""TransE on the graph of genes and terms, with or without the True Path Rule's triples."""

from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np
from scipy.sparse import csr_array

from leads_jax import embedding
from leads_jax.embedding.transe import pairwise_distance
from leads_jax.errors import require
from leads_jax.go.methods.interface import Hooks, Parameters, Scorer
from leads_jax.go.release import Release
from leads_jax.go.settings import Settings
from leads_jax.go.sparse import scale_rows, without
from leads_jax.go.splits import hold_out, novel_annotations

EMBEDDING = embedding.Settings(
    dim=128, negatives=256, corrupt="tail", batch=512, learning_rate=0.1, decay=False
)
_HIERARCHY = ("is_a", "part_of")


class Graph(NamedTuple):
    """Entities are the genes, then the vocabulary. Relations are the aspects, is_a and part_of."""

    triples: np.ndarray
    weights: np.ndarray
    types: np.ndarray  # Each entity's aspect, or -1 for a gene.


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
    types = np.append(np.full(len(known.genes), -1), ontology.aspects[known.vocabulary])
    return Graph(np.concatenate(triples).astype(np.int32), weights, types)


def entities_of_terms(known: Release) -> np.ndarray:
    """Each term's entity, or -1 outside the vocabulary."""
    entity = np.full(len(known.ontology), -1, np.int32)
    entity[known.vocabulary] = len(known.genes) + np.arange(len(known.vocabulary))
    return entity


def annotation_triples(known: Release, annotations: csr_array) -> np.ndarray:
    genes, terms = annotations.sorted_indices().nonzero()
    return np.stack([genes, known.ontology.aspects[terms], entities_of_terms(known)[terms]], 1)


def fit(known: Release, settings: Settings, hooks: Hooks) -> Parameters:
    chosen = replace(EMBEDDING, epochs=settings.epochs)
    if settings.early_stopping:
        chosen = replace(chosen, epochs=_best_epochs(known, settings, chosen, hooks))
    model, _ = _train(known, settings, chosen, hooks)
    return model._asdict()


def _train(
    known: Release, settings: Settings, chosen: embedding.Settings, hooks: Hooks, **options: object
) -> tuple[embedding.Embeddings, embedding.Run]:
    graph = training_graph(known, settings)
    return (hooks.fit_embeddings or embedding.fit)(
        jax.random.key(settings.seed),
        graph.triples,
        len(graph.types),
        len(known.ontology.aspect_names) + len(_HIERARCHY),
        chosen,
        weights=graph.weights,
        pools=embedding.make_pools(graph.types),
        callback=lambda run: hooks.progress(run.epochs, chosen.epochs),
        **options,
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


def scorer(parameters: Parameters, known: Release, query: Release, terms: np.ndarray) -> Scorer:
    """Scores are exp(-distance). A new gene sits at the mean of where its terms point back to."""
    entities, relations = parameters["entities"], parameters["relations"][0]
    # The gene that each term would suit best: h + r - t is then h - (t - r).
    ideal = entities[len(known.genes) :] - relations[known.ontology.aspects[known.vocabulary]]
    annotated = query.direct[:, known.vocabulary]
    genes = scale_rows(annotated, 1 / np.maximum(annotated.sum(axis=1), 1)) @ ideal
    rows = known.positions(query.ids)
    trained = (rows >= 0) & (known.direct.sum(axis=1)[rows] > 0)
    genes[trained] = entities[rows[trained]]
    columns = entities_of_terms(known)[terms] - len(known.genes)
    targets = jax.device_put(ideal[np.maximum(columns, 0)])
    return lambda block: np.asarray(_closeness(genes[block], targets)) * (columns >= 0)


@jax.jit
def _closeness(genes: jax.Array, targets: jax.Array) -> jax.Array:
    return jax.numpy.exp(-pairwise_distance(genes, targets))
