"""Models as one safetensors file: named arrays, and one metadata key for all the rest."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from zlib_ng.zlib_ng import crc32

from leads_jax.errors import InputError, require
from leads_jax.formats.layout import KINDS, find_layout
from leads_jax.formats.output import atomic_output
from leads_jax.formats.text import FilePath, WrongKindError, read_blocks

VERSION = 1
MAX_BYTES = 1 << 33
MAX_METADATA = 90_000_000  # safetensors reads no header over 100 MB

_KEY = "leads-jax"
_KIND_NAMES = {
    "pathways": "a pathway model",
    "go": "a GO model",
    "kg": "a knowledge graph model",
    "checkpoint": "a training checkpoint",
}


class ModelFile(NamedTuple):
    kind: str
    arrays: dict[str, np.ndarray]
    meta: dict[str, Any]
    version: int


def save_model(
    path: FilePath, kind: str, arrays: Mapping[str, Any], meta: Mapping[str, Any]
) -> None:
    """Write a model, whole or not at all. The same model gives the same bytes."""
    require(kind in _KIND_NAMES, f"unknown kind of model: {kind}")
    # safetensors would scramble an array that is not in C order.
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    body = json.dumps(
        {"version": VERSION, "kind": kind, "meta": meta},
        separators=(",", ":"),
        default=lambda value: np.asarray(value).tolist(),
    )
    stored = len(json.dumps(body))
    require(stored <= MAX_METADATA, f"{path}: the names take over {MAX_METADATA // 10**6} MB")
    size = stored + sum(array.nbytes for array in plain.values())
    require(size <= MAX_BYTES, f"{path}: the model is over the limit of {MAX_BYTES >> 30} GB")
    content = safetensors.numpy.save(plain, {_KEY: f"{_checksum(body, plain)} {body}"})
    with atomic_output(path) as temporary:
        temporary.write_bytes(content)


def load_model(path: FilePath, kind: str | None = None) -> ModelFile:
    """Read a model, and refuse one that is damaged, too new, or not of the given `kind`."""
    require(os.path.exists(path), f"{path}: no such file")
    require(os.path.isfile(path), f"{path}: a model must be an ordinary file")
    require(os.access(path, os.R_OK), f"{path}: no permission to read")
    require(os.path.getsize(path) <= MAX_BYTES, f"{path}: over the limit of {MAX_BYTES >> 30} GB")
    damaged = f"{path}: the model file is truncated or damaged"
    try:
        with safetensors.safe_open(path, "numpy") as file:
            entry = (file.metadata() or {}).get(_KEY, "")
            require(entry, f"{path}: this safetensors file is not a leads-jax model")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        with suppress(WrongKindError):
            found = KINDS[find_layout(next(read_blocks(path)), path).kind]
            raise InputError(f"{path}: this is {found}, not a model file") from None
        raise InputError(f"{damaged}, or compressed, or not a model") from error
    checksum, _, body = entry.partition(" ")
    require(checksum == _checksum(body, arrays), f"{damaged} (its checksum is wrong)")
    try:
        content = json.loads(body)
        version = content["version"]
        require(version == VERSION, f"{path}: format version {version} needs a newer leads-jax")
        found = _KIND_NAMES[content["kind"]]
        model = ModelFile(content["kind"], arrays, dict(content["meta"]), version)
    except (json.JSONDecodeError, KeyError, TypeError, RecursionError) as error:
        raise InputError(damaged) from error
    if kind not in (None, model.kind):
        raise WrongKindError(path, found, _KIND_NAMES[kind])
    return model


def _checksum(body: str, arrays: Mapping[str, np.ndarray]) -> str:
    """CRC-32 of the metadata and of each array's name, type, shape and bytes."""
    value = crc32(body.encode())
    for name, array in sorted(arrays.items()):
        value = crc32(f"{name} {array.dtype} {array.shape}".encode(), value)
        value = crc32(array.reshape(-1).view(np.uint8).data, value)
    return f"{value:08x}"
