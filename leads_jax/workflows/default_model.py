"""The default pathway model: trained once from public data, and kept in the cache."""

import logging
from contextlib import ExitStack, suppress
from pathlib import Path

from leads_jax import __version__, pathways
from leads_jax.errors import InputError, LeadsError
from leads_jax.formats.cache import cache_folder
from leads_jax.hooks import Progress

log = logging.getLogger(__name__)


def default_model(progress: Progress | None = None) -> pathways.Model:
    """A model of paprica's bacteria and archaea with gapseq's definitions. For non-commercial use.

    The first call downloads 7 MB and trains. Concurrent calls wait for the one that trains.
    """
    path = cache_folder() / f"default-pathways-{__version__}.safetensors"
    if model := _cached(path):
        return model

    import filelock

    with ExitStack() as stack:
        with suppress(OSError):  # Saving will fail too, and say why.
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(path.with_suffix(".lock"))
            try:
                stack.enter_context(lock.acquire(timeout=0))
            except filelock.Timeout:
                log.info("Waiting for another run, which is training the default model")
                stack.enter_context(lock)
        if model := _cached(path):
            return model
        model = _train(progress)
        try:
            model.save(path)
        except OSError as error:
            log.warning(
                "Cannot keep the default model in %s (%s), so the next run trains it again; "
                "set LEADS_JAX_CACHE to a writable folder",
                *(path.parent, error.strerror),
            )
            return model
    log.info("Saved the default model as %s", path)
    return pathways.load(path)


def _cached(path: Path) -> pathways.Model | None:
    with suppress(InputError, OSError):  # A damaged file is replaced.
        return pathways.load(path)
    return None


def _train(progress: Progress | None) -> pathways.Model:
    from leads_jax.datasets.download import DownloadError
    from leads_jax.workflows.training_data import gather

    log.info(
        "Training the default model, once. Its genomes are paprica's (CC BY-NC 4.0: not for "
        "commercial use), and its definitions gapseq's (GPL-3.0, from MetaCyc)"
    )
    try:
        inputs = gather("paprica")
    except DownloadError as error:
        raise LeadsError(
            f"{error}. `leads-jax download all` on another machine gets every file; or give --model"
        ) from error
    return pathways.train(**inputs, progress=progress)
