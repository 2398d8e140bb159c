"""Files fetched on demand: checked by hash, kept in the cache, and shown with their licence."""

import logging
import os
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from leads_jax import __version__
from leads_jax.errors import InputError, LeadsError, require
from leads_jax.formats.cache import cache_folder
from leads_jax.formats.digest import file_sha256
from leads_jax.formats.output import atomic_output

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30


class DownloadError(LeadsError):
    """A file could not be fetched. `status` is the server's HTTP status, if it gave one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Entry(NamedTuple):
    group: str
    name: str
    licence: str
    sha256: str
    url: str


def manifest() -> dict[str, Entry]:
    """The pinned files, by name."""
    lines = (files("leads_jax.datasets") / "downloads.tsv").read_text("utf-8").splitlines()
    entries = (Entry(*line.split("\t")) for line in lines[1:])
    return {entry.name: entry for entry in entries}


def fetch(name: str) -> Path:
    """The path of a file of the manifest, which is downloaded if it is not at hand."""
    entries = manifest()
    require(name in entries, f"{name}: not a file that leads-jax can download")
    entry = entries[name]
    return download(entry.url, name, licence=entry.licence, sha256=entry.sha256)


def at_hand(name: str) -> bool:
    """Whether `fetch` would find a file without the network."""
    folders = (os.environ.get("LEADS_JAX_DATA"), cache_folder() / "downloads")
    return any(folder and os.path.isfile(Path(folder, name)) for folder in folders)


def fetch_group(group: str) -> list[Path]:
    """Fetch a group of the manifest, or "all", and say under which licence each file comes."""
    entries = [entry for entry in manifest().values() if group in (entry.group, "all")]
    require(entries, f"{group}: not a data set that leads-jax can download")
    paths = [fetch(entry.name) for entry in entries]
    for entry in entries:
        log.info("%s: licence: %s", entry.name, entry.licence)
    return paths


def download(url: str, name: str, *, licence: str, sha256: str | None = None) -> Path:
    """The file `name`: from `$LEADS_JAX_DATA`, else from the cache, else from `url`."""
    require(Path(name).name == name, f"{name}: a download's name cannot hold a folder")
    if (data := os.environ.get("LEADS_JAX_DATA")) and (given := Path(data, name)).is_file():
        if not _is_sound(given, sha256):
            raise InputError(f"{given}: its SHA-256 is wrong; remove it, or replace it from {url}")
        return given
    path = cache_folder() / "downloads" / name
    if _is_sound(path, sha256):
        return path

    import filelock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path.with_name(f".{name}.lock")):
            if not _is_sound(path, sha256):  # Another run may have held the lock.
                log.info("Downloading %s from %s (licence: %s)", name, url, licence)
                _retrieve(url, path, sha256)
    except OSError as error:
        raise DownloadError(
            f"cannot keep {name} in {path.parent} ({error.strerror or error});"
            " set LEADS_JAX_CACHE to a writable folder with room"
        ) from error
    return path


def _retrieve(url: str, path: Path, sha256: str | None) -> None:
    import pooch
    import requests

    advice = f"To go on, save it as {path.name} in a folder and set LEADS_JAX_DATA to that folder"
    get = pooch.HTTPDownloader(
        headers={"User-Agent": f"leads-jax/{__version__}", "Accept-Encoding": "identity"},
        timeout=_TIMEOUT_SECONDS,
        chunk_size=1 << 20,
    )
    with atomic_output(path) as temporary:
        try:
            get(url, str(temporary), None)
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            cause = f"HTTP status {status}" if status else "no connection, or it broke"
            raise DownloadError(f"cannot download {url} ({cause}). {advice}", status) from error
        if not _is_sound(temporary, sha256):
            raise DownloadError(f"{url} arrived empty or with the wrong SHA-256. {advice}")


def _is_sound(path: Path, sha256: str | None) -> bool:
    if not os.path.isfile(path) or not path.stat().st_size:
        return False
    return sha256 is None or file_sha256(path) == sha256
