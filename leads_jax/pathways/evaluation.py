"""Score calls against true pathways."""

import logging

import jax
import numpy as np
import polars as pl

from leads_jax.errors import require
from leads_jax.formats.matrix import CountTable, from_long
from leads_jax.formats.names import some
from leads_jax.multilabel import metrics
from leads_jax.pathways.numbering import align

log = logging.getLogger(__name__)


def as_matrix(truth: CountTable, calls: pl.DataFrame) -> np.ndarray:
    """The calls under the rows and columns of `truth`. Other samples and pathways are ignored."""
    called = calls.filter("present", pl.col("sample").is_in(truth.samples))
    table = from_long(truth.samples, called.select("sample", column="pathway", value=1))
    return align(table, truth.columns).astype(bool).toarray()


def evaluate(truth: CountTable, calls: pl.DataFrame) -> dict[str, float]:
    """Hamming loss, and precision, recall and F1: by sample (the paper's), micro and macro."""
    listed = set(calls["sample"].unique())
    require(
        listed & set(truth.samples),
        f"the truth has the samples {some(truth.samples)}, but the calls {some(sorted(listed))}",
    )
    require(
        calls["pathway"].is_in(truth.columns).any(),
        f"no pathway of the calls is among those of the truth: {some(truth.columns)}",
    )
    if silent := [sample for sample in truth.samples if sample not in listed]:
        log.warning("%d samples have no calls, and score as such: %s", len(silent), some(silent))
    called = as_matrix(truth, calls)
    if ignored := calls["present"].sum() - called.sum():
        log.info("Ignored %d calls of samples or pathways that the truth does not have", ignored)
    hamming, *groups = jax.jit(metrics.evaluate)(truth.values.astype(bool).toarray(), called)
    return {"hamming": float(hamming)} | {
        prefix + name: float(value)
        for prefix, group in zip(("", "micro_", "macro_"), groups, strict=True)
        for name, value in group._asdict().items()
    }
