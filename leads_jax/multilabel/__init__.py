"""leADS on arrays: an ensemble of penalised logistic models, with active dataset subsampling.

Three levels: the equations (`objective`, `acquisition`, `ensemble`, `metrics`), `init` and
`step`, and `fit`.
"""

from leads_jax.arrays.sweep import sweep
from leads_jax.multilabel import acquisition, metrics
from leads_jax.multilabel.ensemble import call, member_probabilities, predict, skill, vote
from leads_jax.multilabel.loop import History, Run, fit
from leads_jax.multilabel.objective import Params, Penalty, l21_norm, logistic_loss, logits
from leads_jax.multilabel.proximal import proximal
from leads_jax.multilabel.settings import PAPER, SELECT, TABLE1, Settings, settings_for
from leads_jax.multilabel.training import Batch, State, init, step

__all__ = [
    "PAPER",
    "SELECT",
    "TABLE1",
    "Batch",
    "History",
    "Params",
    "Penalty",
    "Run",
    "Settings",
    "State",
    "acquisition",
    "call",
    "fit",
    "init",
    "l21_norm",
    "logistic_loss",
    "logits",
    "member_probabilities",
    "metrics",
    "predict",
    "proximal",
    "settings_for",
    "skill",
    "step",
    "sweep",
    "vote",
]
