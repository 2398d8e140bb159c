"""One EC numbering for inputs, training data and definitions."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from leads_jax.formats.ec import parse_ec
from leads_jax.formats.matrix import CountTable

log = logging.getLogger(__name__)


class Numbering(NamedTuple):
    transfers: Mapping[str, str]
    """Each retired number's present one."""
    reactions: Mapping[str, list[str]]
    """The ECs of each MetaCyc reaction."""

    def ecs(self, name: str) -> list[str]:
        """What an EC number or a reaction id stands for. Any other name stands for itself."""
        if name in self.reactions:
            return self.reactions[name]
        ec = parse_ec(name) or name
        return [self.transfers.get(ec, ec)]

    def renumber(self, table: CountTable, whose: str | None = None) -> CountTable:
        """The table by present EC number; counts that meet in one number are summed.

        If `whose` describes the table, a message says what changed.
        """
        retired = sum(name in self.transfers for name in table.columns)
        reactions = [name in self.reactions for name in table.columns if "RXN" in name]
        if whose and retired:
            log.info("Gave %d retired EC numbers of %s their present numbers", retired, whose)
        if whose and reactions:
            log.info(
                "Found ECs for %d of the %d reactions of %s", sum(reactions), len(reactions), whose
            )
        pairs = [(at, ec) for at, name in enumerate(table.columns) for ec in self.ecs(name)]
        columns = sorted({ec for _, ec in pairs})
        return CountTable(table.samples, columns, _move(table.values, pairs, columns))


def follow_transfers(transfers: pl.DataFrame | None) -> dict[str, str]:
    """Follow chains of `old` and `new` to their ends.

    A number that was split stays as it is: a gene that has it may have either successor.
    """
    successors = defaultdict(set)
    for old, new in () if transfers is None else transfers.select("old", "new").iter_rows():
        successors[old].add(new)
    single = {old: min(new) for old, new in successors.items() if len(new) == 1}
    ends = {}
    for old in single:
        chain = [old]
        while chain[-1] in single and single[chain[-1]] not in chain:
            chain.append(single[chain[-1]])
        # Numbers that went round in a circle all take the least of them.
        ends[old] = (
            min(chain[chain.index(single[chain[-1]]) :]) if chain[-1] in single else chain[-1]
        )
    return ends


def align(table: CountTable, columns: list[str]) -> sparse.csr_array:
    """The table's values under `columns`, with zeros for those that it lacks."""
    wanted = set(columns)
    pairs = [(at, name) for at, name in enumerate(table.columns) if name in wanted]
    return _move(table.values, pairs, columns)


def _move(
    values: sparse.csr_array, pairs: list[tuple[int, str]], columns: list[str]
) -> sparse.csr_array:
    place = {name: at for at, name in enumerate(columns)}
    old, new = np.array([(at, place[name]) for at, name in pairs], np.int32).reshape(-1, 2).T
    part = sparse.csr_array(values, dtype=np.float32)[:, old]
    moved = sparse.csr_array(
        (part.data, new[part.indices], part.indptr), (values.shape[0], len(columns))
    )
    moved.sum_duplicates()
    moved.eliminate_zeros()
    return moved
