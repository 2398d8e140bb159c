"""Where downloads, the default model and compiled programs are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """`$LEADS_JAX_CACHE`, or the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("LEADS_JAX_CACHE") or user_cache_path("leads-jax"))
