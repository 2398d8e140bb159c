"""Graph embeddings on arrays: TransE, ranking, walks and skip-gram, with row-sparse optax."""

from leads_jax.embedding.fitting import Run, fit, start
from leads_jax.embedding.negatives import Pools, make_pools
from leads_jax.embedding.ranking import Pairs, Ranks, known_answers, rank, rank_metrics, top_k
from leads_jax.embedding.sparse import row_adagrad, row_sgd
from leads_jax.embedding.training import Settings, State, Triples, embeddings, epoch, init, step
from leads_jax.embedding.transe import Embeddings, invert, order_scorer, score_triples, scorer

__all__ = [
    "Embeddings",
    "Pairs",
    "Pools",
    "Ranks",
    "Run",
    "Settings",
    "State",
    "Triples",
    "embeddings",
    "epoch",
    "fit",
    "init",
    "invert",
    "known_answers",
    "make_pools",
    "order_scorer",
    "rank",
    "rank_metrics",
    "row_adagrad",
    "row_sgd",
    "score_triples",
    "scorer",
    "start",
    "step",
    "top_k",
]
