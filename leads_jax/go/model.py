"""A trained predictor with all that it needs, and its file."""

import io
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, issparse

from leads_jax.errors import InputError, require
from leads_jax.formats.model_file import load_model, save_model
from leads_jax.formats.obo import Obo
from leads_jax.formats.text import FilePath
from leads_jax.go.methods.interface import Hooks, Parameters, Request, Scorer, method
from leads_jax.go.ontology import Ontology
from leads_jax.go.release import Release
from leads_jax.go.settings import Settings

_ONTOLOGY_TABLES = ("terms", "links", "retired", "enzymes")
_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True, eq=False)
class Model:
    """`release` is whole, whatever evidence was learnt from: nothing in it is offered as news."""

    release: Release
    settings: Settings
    parameters: Parameters

    @cached_property
    def known(self) -> Release:
        """The annotations that the method learnt from."""
        return self.release.with_evidence(self.settings.evidence)

    @property
    def summary(self) -> dict[str, object]:
        """What a methods section needs."""
        release, obo = self.release, self.release.ontology.tables
        return {
            "method": self.settings.method,
            "evidence": ", ".join(self.settings.evidence) or "all",
            "seed": self.settings.seed,
            "genes": len(release.genes),
            "terms": len(release.vocabulary),
            "annotations": release.direct.nnz,
            "annotation file": Path(release.source).name,
            "newest annotation": release.date,
            "ontology file": Path(obo.source).name,
            "ontology version": obo.version,
        }

    def scorer(self, query: Release, terms: np.ndarray, depth: int) -> Scorer:
        """A function from a slice of `query`'s genes to their scores for `terms`; see `Request`."""
        # XLA's maximum can turn a NaN into a number, so the scores alone would not show it.
        stored = (value.data if issparse(value) else value for value in self.parameters.values())
        require(all(np.isfinite(x).all() for x in stored), "the model has NaN or infinite weights")
        request = Request(query.with_evidence(self.settings.evidence), terms, depth)
        score = method(self.settings.method).scorer(self.parameters, self.known, request)

        def checked(genes: slice) -> np.ndarray:
            scores = score(genes)
            require(np.isfinite(scores).all(), "the model gives scores that are NaN or infinite")
            return scores

        return checked

    def save(self, path: FilePath) -> None:
        """Write one file, which holds the ontology and the annotations too."""
        release, obo = self.release, self.release.ontology.tables
        tables = {name: getattr(obo, name) for name in _ONTOLOGY_TABLES}
        tables |= {"genes": release.genes, "rows": release.rows}
        arrays = {f"table/{name}": _to_bytes(table) for name, table in tables.items()}
        for name, value in self.parameters.items():
            if issparse(value):
                arrays |= {f"{part}/{name}": getattr(value, part) for part in _SPARSE_PARTS}
            else:
                arrays[f"dense/{name}"] = value
        save_model(path, "go", arrays, {"summary": self.summary, "settings": asdict(self.settings)})


def train(release: Release, settings: Settings | None = None, hooks: Hooks | None = None) -> Model:
    """Fit a method to one release."""
    settings = settings or Settings()
    known = release.with_evidence(settings.evidence)
    chosen = f" with the evidence {', '.join(settings.evidence)}" if settings.evidence else ""
    require(known.direct.nnz, f"{release.source}: no positive annotation{chosen} to learn from")
    return Model(release, settings, method(settings.method).fit(known, settings, hooks or Hooks()))


def load(path: FilePath) -> Model:
    """Read a model that `Model.save` wrote."""
    file = load_model(path, "go")

    def group(kind: str) -> dict[str, np.ndarray]:
        named = ((*name.partition("/"), array) for name, array in file.arrays.items())
        return {name: array for prefix, _, name, array in named if prefix == kind}

    try:
        summary, settings = file.meta["summary"], file.meta["settings"]
        tables = {name: pl.read_parquet(array.tobytes()) for name, array in group("table").items()}
        obo = {name: tables[name] for name in _ONTOLOGY_TABLES}
        ontology = Ontology(
            Obo(**obo, source=summary["ontology file"], version=summary["ontology version"])
        )
        release = Release(ontology, tables["genes"], tables["rows"], summary["annotation file"])
        parameters: Parameters = group("dense")
        for name in group("data"):
            parts = tuple(file.arrays[f"{part}/{name}"] for part in _SPARSE_PARTS)
            parameters[name] = csr_array(parts, shape=(len(ontology),) * 2)
            parameters[name].check_format()
        evidence = tuple(settings["evidence"])
        return Model(release, Settings(**settings | {"evidence": evidence}), parameters)
    except (KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path}: not a GO model that this version can read ({error})") from error


def _to_bytes(table: pl.DataFrame) -> np.ndarray:
    buffer = io.BytesIO()
    table.rechunk().write_parquet(buffer, statistics=False)
    return np.frombuffer(buffer.getvalue(), np.uint8)
