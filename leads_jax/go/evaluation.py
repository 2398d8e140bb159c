"""A model against a later release, under any of the three protocols, as one table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from leads_jax.errors import require
from leads_jax.formats.text import FilePath
from leads_jax.go import cafa
from leads_jax.go.model import Model
from leads_jax.go.ranking import TOP, best_terms
from leads_jax.go.release import Release

PROTOCOLS = ("novel", "paper", "cafa")


def evaluate(
    model: Model,
    later: Release,
    protocol: str = "novel",
    *,
    evidence: Sequence[str] = (),
    scenario: str = "1",
    predictions: FilePath | None = None,
) -> pl.DataFrame:
    """Score the annotations that `later` adds, or those of them with `evidence`.

    `scenario` belongs to the paper protocol. `predictions`, for the CAFA protocol, is a file to
    score in the model's place.
    """
    require(protocol in PROTOCOLS, f"no protocol {protocol!r}; choose {', '.join(PROTOCOLS)}")
    require(protocol == "paper" or scenario == "1", "only the paper protocol has scenarios")
    require(protocol == "cafa" or not predictions, "only the cafa protocol reads predictions")
    same = later.ontology.ids.equals(model.release.ontology.ids)
    require(same, "read the later release with the model's ontology, `model.release.ontology`")
    if protocol == "cafa":
        results = _cafa(model, later, evidence, predictions)
    else:
        from leads_jax.go import protocols  # It imports JAX, which scoring a file does without.

        if protocol == "novel":
            results = protocols.novel(model, later, evidence)
        else:
            results = protocols.paper(model, later, scenario, evidence)
    require(
        results,
        f"{later.source}: no new annotation on the genes and terms that the model knows; "
        "is this a later release, with the same kind of gene id?",
    )
    label = "aspect" if protocol == "cafa" else "annotations"
    return pl.DataFrame([{label: name} | metrics for name, metrics in results.items()])


def _cafa(
    model: Model, later: Release, evidence: Sequence[str], predictions: FilePath | None
) -> dict[str, dict[str, float]]:
    known = model.release
    true = cafa.truth(known, later, evidence)
    if not true.nnz:
        return {}
    if predictions:
        return cafa.metrics(known, true, cafa.read_submission(predictions, known))
    asked = np.flatnonzero(true.sum(axis=1))
    found = best_terms(model, known.of_genes(known.ids.gather(asked)), TOP)
    found = (block.with_columns(gene=asked[block["gene"].to_numpy()]) for block in found)
    return cafa.metrics(known, true, cafa.submission(known, found))
