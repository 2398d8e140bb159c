"""Made-up genomes in the shape of BioCyc, the leADS paper's training data."""

import numpy as np
import polars as pl
from scipy import sparse

from leads_jax.datasets.genomes import Genomes
from leads_jax.formats.definitions import Definitions
from leads_jax.formats.matrix import CountTable

CREDIT = "simulated genomes; they say nothing about real organisms"
_PHYLA = 30


def simulate(
    seed: int = 0, genomes: int = 9400, ecs: int = 3650, pathways: int = 1500
) -> tuple[Genomes, Definitions]:
    """Long-tailed pathways that share ECs, in genera of related strains, with noisy labels."""
    rng = np.random.default_rng(seed)

    def zipf(size: int, power: float) -> np.ndarray:
        weights = rng.permutation(np.arange(1.0, size + 1) ** -power)
        return weights / weights.sum()

    def dice(*shape: int) -> np.ndarray:
        return rng.random(shape, np.float32)

    owners = np.repeat(np.arange(pathways), 1 + rng.negative_binomial(2, 0.33, pathways))
    links = (
        np.ones(len(owners), np.float32),
        (owners, rng.choice(ecs, len(owners), p=zipf(ecs, 0.5))),
    )
    members = sparse.csr_array(links, (pathways, ecs)).sign()

    count = max(2, genomes // 6)
    odds = rng.normal(-4.2, 2.8, pathways) + rng.normal(0, 1.3, (_PHYLA, pathways))
    odds = odds[rng.choice(_PHYLA, count, p=zipf(_PHYLA, 1))] + rng.normal(0, 0.5, (count, 1))
    has = sparse.csr_array(dice(count, pathways) < 1 / (1 + np.exp(-odds)), dtype=np.float32)
    # A genus's annotation misses some enzymes, and has others that are in none of its pathways.
    enzymes = (has @ members).toarray() * (dice(count, ecs) < 0.88) + (dice(count, ecs) < 0.015)
    genus = np.sort(rng.choice(count, genomes, p=zipf(count, 0.8)))

    def vary(typical: sparse.csr_array, lost: float, gained: float) -> sparse.csr_array:
        strains = typical[genus]
        strains.data *= dice(strains.nnz) >= lost
        cells = rng.integers(strains.shape, size=(int(gained * strains.nnz), 2), dtype=np.int32)
        return strains + sparse.csr_array((np.ones(len(cells), "f"), tuple(cells.T)), strains.shape)

    x = vary(sparse.csr_array(enzymes, dtype=np.float32), 0.04, 0.03)
    y = vary(has, 0.02, 0.01).sign()
    names = [f"genome-{number:06}" for number in range(genomes)]
    numbers = [
        f"{1 + at % 7}.{80 + at // 7 % 19}.{1 + at // 133 % 98}.{1 + at // 13034}"
        for at in range(ecs)
    ]
    ids = [f"SIMULATED-PWY-{number:04}" for number in range(pathways)]
    table = pl.DataFrame({"genome": names, "genus": [f"genus-{number}" for number in genus]})
    data = Genomes(CountTable(names, numbers, x), CountTable(names, ids, y), table)
    return data, _definitions(ids, numbers, members.tocoo())


def _definitions(ids: list[str], numbers: list[str], members: sparse.coo_array) -> Definitions:
    pathways = pl.DataFrame({"pathway": ids}).with_columns(
        name=pl.col("pathway").str.replace("SIMULATED-PWY-", "simulated pathway "),
        taxa=pl.lit([], pl.List(pl.Int64)),
        superpathway=False,
        **{"class": pl.lit("Simulated")},
    )
    steps = pl.DataFrame(
        {"pathway": pl.Series(ids)[members.row], "reaction": pl.Series(numbers)[members.col]}
    )
    return Definitions(
        pathways, steps.with_columns(ecs=pl.concat_list("reaction"), key=False, spontaneous=False)
    )
