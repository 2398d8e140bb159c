"""TransE on named triples: read, train or load, evaluate, predict."""

from leads_jax.formats.triples import read_triples
from leads_jax.kg.links import evaluate, predict
from leads_jax.kg.model import Model, Vocabulary, load
from leads_jax.kg.training import DEFAULTS, train

__all__ = [
    "DEFAULTS",
    "Model",
    "Vocabulary",
    "evaluate",
    "load",
    "predict",
    "read_triples",
    "train",
]
