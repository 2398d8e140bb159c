"""What a paper's methods section needs to say about a prediction."""

from typing import Any

import jax

from leads_jax import __version__
from leads_jax.pathways.model import Model

_LEADS = (
    "leADS: Abdur Rahman M. A. Basher and Steven J. Hallam (2020), Multi-label pathway prediction "
    "based on active dataset subsampling"
)
# Whom to cite, by a word in the description of a model's source.
_CITE = {
    "paprica": "paprica (Bowman lab), for the training genomes; their labels are PathoLogic's",
    "gapseq": "gapseq, for the pathway definitions",
    "metacyc": "MetaCyc (SRI International), for the pathways",
    "enzyme": "ENZYME (SIB), for the EC transfers",
    "pathway2vec": "pathway2vec (Hallam lab), for the EC embeddings",
}


def methods(model: Model, **settings: Any) -> dict[str, Any]:
    """The software, the model's hash, data and settings, the given `settings`, and whom to cite."""
    sources = " ".join(model.summary.get("sources", {}).values()).lower()
    return {
        "software": {"leads-jax": __version__, "jax": jax.__version__},
        "model": {
            "file": model.path and model.path.name,
            "sha256": model.sha256(),
            **model.summary,
        },
        "prediction": settings,
        "cite": [_LEADS, *(whom for word, whom in _CITE.items() if word in sources)],
    }
