"""Metabolic pathways from enzymes, on tables with names: read, train or load, predict."""

from leads_jax.formats.counts import read_ec_table, read_label_table
from leads_jax.formats.definitions import read_completeness, read_definitions, read_transfers
from leads_jax.formats.enzymes import read_enzymes
from leads_jax.pathways.evaluation import evaluate
from leads_jax.pathways.model import Model, load
from leads_jax.pathways.prediction import Prediction, predict, predict_blocks
from leads_jax.pathways.provenance import methods
from leads_jax.pathways.training import select, train

__all__ = [
    "Model",
    "Prediction",
    "evaluate",
    "load",
    "methods",
    "predict",
    "predict_blocks",
    "read_completeness",
    "read_definitions",
    "read_ec_table",
    "read_enzymes",
    "read_label_table",
    "read_transfers",
    "select",
    "train",
]
