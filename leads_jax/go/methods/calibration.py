"""From scores that order one gene's terms to chances that compare across genes.

The log-odds is a rising broken line of the score, plus a linear function of the gene's features.
So the order inside a gene and aspect stays as it is.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy.special import expit

_REACH = 50


class Calibration(NamedTuple):
    knots: Float[np.ndarray, " 4"]
    #: The intercept, the slope between each two knots, then the genes' features.
    coefficients: Float[np.ndarray, " features_and_4"]


def fit(
    scores: Float[np.ndarray, " n"],
    genes: Float[np.ndarray, "n features"],
    labels: Bool[np.ndarray, " n"],
    kept: Float[np.ndarray, " n"],
) -> Calibration:
    """Logistic regression on a sample of every true row, and false ones with the chance `kept`.

    Sampling raises the odds by 1 / kept, which is added in fitting and left out afterwards.
    """
    from scipy.optimize import minimize

    low, high = np.quantile(scores[labels], [0.5, 0.9])
    knots = np.array([low - _REACH, low, high, high + _REACH])
    design = np.column_stack([np.ones(len(scores)), *_ramps(knots, scores), genes])
    # The optimiser needs far fewer steps with the intercept out of the other columns.
    centre, offsets = np.append(0, design[labels, 1:].mean(axis=0)), -np.log(kept)
    design -= centre

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits, of_genes = design @ values + offsets, values * (np.arange(len(values)) > 3)
        misfit = np.sum(np.logaddexp(0, logits) - logits * labels)
        return misfit + 5 * of_genes @ of_genes, (expit(logits) - labels) @ design + 10 * of_genes

    start = np.array([-4, 1, 1, 1] + [0] * genes.shape[1], float)
    bounds = [(None, None)] + [(0.1, 2)] * 3 + [(None, None)] * genes.shape[1]
    found = minimize(loss, start, jac=True, bounds=bounds).x
    found[0] -= centre @ found
    return Calibration(knots, found)


def chances(
    calibration: Calibration,
    scores: Float[np.ndarray, "*n"],
    genes: Float[np.ndarray, "*n features"],
) -> Float[np.ndarray, "*n"]:
    """From 1e-12 to just under one."""
    (intercept, *slopes), of_genes = np.split(calibration.coefficients, [4])
    logits = intercept + np.einsum("...f,f", genes, of_genes.astype(genes.dtype))
    logits += sum(map(np.multiply, slopes, _ramps(calibration.knots, scores)))
    return expit(logits.clip(-27, 15))


def _ramps(knots: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    return [scores.clip(*ends) - knots[1].clip(*ends) for ends in pairwise(knots)]
