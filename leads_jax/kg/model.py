"""A trained TransE model with its names, and its file."""

from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from leads_jax.embedding import Embeddings, Settings
from leads_jax.errors import InputError, require
from leads_jax.formats.model_file import load_model, save_model
from leads_jax.formats.text import FilePath
from leads_jax.formats.triples import COLUMNS


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The names of a graph. An id is a position in one of these sorted lists."""

    entities: pl.Series
    relations: pl.Series

    @classmethod
    def of(cls, triples: pl.DataFrame) -> "Vocabulary":
        """The names in a table with the columns `head`, `relation` and `tail`."""
        head, relation, tail = _names(triples)
        return cls(pl.concat([head, tail]).unique().sort(), relation.unique().sort())

    def encode(self, triples: pl.DataFrame) -> np.ndarray:
        """A row of three ids for each triple; a name that is not known gets −1."""
        lists = (self.entities, self.relations, self.entities)
        ids = [
            column.replace_strict(names, np.arange(len(names)), default=-1, return_dtype=pl.Int32)
            for column, names in zip(_names(triples), lists, strict=True)
        ]
        return np.stack([column.to_numpy() for column in ids], axis=1)

    def decode(self, ids: np.ndarray) -> pl.DataFrame:
        """The inverse of `encode`."""
        lists = (self.entities, self.relations, self.entities)
        columns = zip(COLUMNS, lists, ids.T, strict=True)
        return pl.DataFrame({title: names.gather(column) for title, names, column in columns})


@dataclass(frozen=True, eq=False)
class Model:
    """All that evaluation and prediction need."""

    vocabulary: Vocabulary
    embeddings: Embeddings
    #: The ids of the training and validation triples, which ranking and prediction leave out.
    known: np.ndarray
    settings: Settings
    #: Seed, sizes, scores and sources, for `leads-jax info`.
    summary: dict[str, Any] = field(default_factory=dict)

    def save(self, path: FilePath) -> None:
        """Write the model as one file."""
        arrays = {**self.embeddings._asdict(), "known": self.known}
        # As arrays, because millions of names would not fit in the file's header.
        arrays["entity_names"], arrays["entity_ends"] = _packed(self.vocabulary.entities)
        meta = {
            "relations": self.vocabulary.relations.to_list(),
            "settings": asdict(self.settings),
            "summary": self.summary,
        }
        save_model(path, "kg", arrays, meta)


def load(path: FilePath) -> Model:
    """Read a model that `Model.save` wrote."""
    _, arrays, meta, _ = load_model(path, "kg")
    try:
        entities = _unpacked(arrays["entity_names"], arrays["entity_ends"])
        relations, settings = pl.Series(meta["relations"]), Settings(**meta["settings"])
        vectors, known = Embeddings(arrays["entities"], arrays["relations"]), arrays["known"]
        sizes = (len(entities), len(relations), len(entities))
        if (
            np.shape(vectors.entities) != (sizes[0], settings.dim)
            or np.shape(vectors.relations) != (settings.sides, sizes[1], settings.dim)
            or not ((known >= 0) & (known < sizes)).all()
        ):
            raise ValueError("its sizes disagree")
        return Model(Vocabulary(entities, relations), vectors, known, settings, meta["summary"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the model file is damaged ({error})") from error


def _names(triples: pl.DataFrame) -> list[pl.Series]:
    require(set(COLUMNS) <= set(triples.columns), "triples need columns head, relation and tail")
    columns = [triples[name].cast(pl.String) for name in COLUMNS]
    require(not any(column.has_nulls() for column in columns), "a triple has an empty cell")
    return columns


def _packed(names: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    text = np.frombuffer(names.str.join("").item().encode(), np.uint8)
    return text, np.cumsum(names.str.len_chars().to_numpy(), dtype=np.int64)


def _unpacked(data: np.ndarray, ends: np.ndarray) -> pl.Series:
    text = data.tobytes().decode()
    return pl.Series([text[start:end] for start, end in pairwise([0, *ends.tolist()])])
