"""Missing Gene Ontology annotations: read a release, train, ask for suggestions, evaluate."""

from leads_jax.go.evaluation import evaluate
from leads_jax.go.methods.interface import Hooks
from leads_jax.go.model import Model, load, train
from leads_jax.go.ontology import Ontology, read_ontology
from leads_jax.go.release import Release, read_release
from leads_jax.go.settings import Settings
from leads_jax.go.suggestions import suggest

__all__ = [
    "Hooks",
    "Model",
    "Ontology",
    "Release",
    "Settings",
    "evaluate",
    "load",
    "read_ontology",
    "read_release",
    "suggest",
    "train",
]
