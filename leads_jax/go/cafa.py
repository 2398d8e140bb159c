"""CAFA's submission format, and its metrics in the partial-knowledge setting."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from leads_jax.errors import require
from leads_jax.formats.output import open_output
from leads_jax.formats.predictions import read_predictions
from leads_jax.formats.text import FilePath
from leads_jax.go.release import Release
from leads_jax.go.sparse import binary, scale_columns, without

_STEPS = 100
_THOUSAND = 1000


def submission(query: Release, found: Iterable[pl.DataFrame]) -> csr_array:
    """Numbered suggestions in thousandths, in (0, 1], with every ancestor that is not known.

    Scores become their square roots, or most chances would lie under the lowest threshold.
    """
    score = (pl.col("score").clip(0, 1).sqrt() * _THOUSAND).round().cast(pl.UInt16)
    rows = pl.concat(block.with_columns(score).filter(pl.col("score") > 0) for block in found)
    return _raised(query, rows)


def read_submission(path: FilePath, known: Release) -> csr_array:
    """Any predictor's file of gene, term and score, like the result of `submission`."""
    rows = read_predictions(path)
    terms = rows["term"].unique()
    numbers = known.ontology.index(terms)
    rows = rows.select(
        gene=known.positions(rows["gene"]),
        term=pl.col("term").replace_strict(terms, numbers, return_dtype=pl.Int32),
        # Rounding down keeps each score on its side of every threshold.
        score=(pl.col("score") * _THOUSAND + 1e-6).floor().cast(pl.UInt16),
    )
    rows = rows.filter(pl.col("gene") >= 0).drop_nulls()
    require(len(rows), f"{path}: no row has a gene and a term that the model knows")
    return _raised(known, rows.group_by("gene", "term").max())


def _raised(known: Release, rows: pl.DataFrame) -> csr_array:
    scores, genes, terms = (rows[name].to_numpy() for name in ("score", "gene", "term"))
    raised = known.ontology.consistent(csr_array((scores, (genes, terms)), known.direct.shape))
    raised = raised - raised * known.implied.astype(bool)
    raised.data[known.ontology.levels[raised.indices] == 0] = 0
    raised.eliminate_zeros()
    return raised


def write_submission(path: FilePath | None, query: Release, scores: csr_array) -> None:
    """Tab-separated gene, term and score, with no header."""
    cells = scores.tocoo()
    table = pl.DataFrame(
        {
            "gene": query.ids.gather(cells.row),
            "term": query.ontology.ids.gather(cells.col),
            "score": cells.data / _THOUSAND,
        }
    )
    # Evaluators split lines at spaces, and know neither quotes nor the spreadsheet escape.
    unfit = table["gene"].unique(maintain_order=True)
    unfit = unfit.filter(unfit.str.contains(r'\s|^[=+\-@"]'))
    require(not len(unfit), f"CAFA's format cannot hold the gene id {unfit.first()!r}")
    with open_output(path) as stream:
        for rows in table.iter_slices(200_000):
            options = {"separator": "\t", "include_header": False, "float_precision": 3}
            stream.write(rows.write_csv(quote_style="never", **options).encode())  # type: ignore


def information_accretion(release: Release) -> np.ndarray:
    """Bits per term: -log2 of the share of genes that have it, of those that have all its parents.

    One made-up gene with every term keeps this finite (Clark and Radivojac, 2013).
    """
    parents = release.ontology.parents
    eligible = np.zeros(len(release.ontology))
    for start in range(0, len(release.genes), 1024):
        met = release.implied[start : start + 1024] @ parents.T
        complete = met.indices[met.data == np.diff(parents.indptr)[met.indices]]
        eligible += np.bincount(complete, minlength=len(eligible))
    holders = release.implied.sum(axis=0)
    return np.log2((np.maximum(eligible, holders) + 1) / (holders + 1))


def truth(known: Release, later: Release, evidence: Sequence[str] = ()) -> csr_array:
    """What `later` implies for the genes of `known` and `known` does not, without the roots."""
    new = without(later.with_evidence(evidence).of_genes(known.ids).implied, known.implied)
    return binary(scale_columns(new, known.ontology.levels > 0))


def metrics(known: Release, true: csr_array, scores: csr_array) -> dict[str, dict[str, float]]:
    """Fmax, its information-weighted form and Smin, for each aspect that has something true.

    Each aspect counts the genes that gained a term of it. `scores` are thousandths.
    """
    ontology, bits = known.ontology, information_accretion(known)
    results = {}
    for aspect, name in enumerate(ontology.aspect_names):
        terms = np.flatnonzero(ontology.aspects == aspect)
        genes = np.flatnonzero(true[:, terms].sum(axis=1))
        if not len(genes):
            continue
        wanted, given = true[genes][:, terms], scores[genes][:, terms]
        right = given * wanted.astype(bool)
        plain, _ = _curves(wanted, given, right, np.ones(len(terms)))
        weighted, distance = _curves(wanted, given, right, bits[terms])
        results[name] = {
            "n": len(genes),
            "fmax": float(plain.max()),
            "threshold": (int(plain.argmax()) + 1) / _STEPS,
            "weighted_fmax": float(weighted.max()),
            "smin": float(distance.min()),
        }
    return results


def _curves(
    wanted: csr_array, given: csr_array, right: csr_array, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """F and S at the thresholds 0.01 to 0.99."""
    total = (wanted @ weights)[:, None]
    predicted, hit = _at_or_above(given, weights), _at_or_above(right, weights)
    precision = _ratio(_ratio(hit, predicted).sum(axis=0), (predicted > 0).sum(axis=0))
    recall = _ratio(hit, total).mean(axis=0)
    distance = np.hypot((total - hit).mean(axis=0), (predicted - hit).mean(axis=0))
    return _ratio(2 * precision * recall, precision + recall), distance


def _at_or_above(scores: csr_array, weights: np.ndarray) -> np.ndarray:
    cells, genes = scores.tocoo(), scores.shape[0]
    steps = np.minimum(cells.data // (_THOUSAND // _STEPS), _STEPS - 1)
    sums = np.bincount(cells.row * _STEPS + steps, weights[cells.col], genes * _STEPS)
    return sums.reshape(genes, _STEPS)[:, :0:-1].cumsum(axis=1)[:, ::-1]


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, 1)
