"""DINOv2-small's weights: from a folder that the user names, or else from Hugging Face, once."""

import functools
import hashlib
import logging
import os
import threading
from pathlib import Path

from texsynth.errors import InputError
from texsynth.facade.dinov2 import Weights

FOLDER_VARIABLE = "TEXSYNTH_WEIGHTS"
_MODEL, _FILE, _MEGABYTES = "facebook/dinov2-small", "model.safetensors", 88
# The classifier was fitted to these very weights, and would be wrong with any others.
_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_REMEDY = f"set {FOLDER_VARIABLE} to a folder that holds {_FILE} of {_MODEL}"
_LOADING = threading.Lock()  # So that threads which start together share one download.


def dinov2_weights() -> Weights:
    with _LOADING:
        return _loaded(os.environ.get(FOLDER_VARIABLE, ""))


@functools.cache
def _loaded(folder: str) -> Weights:
    from safetensors.numpy import load

    path = Path(folder, _FILE).expanduser() if folder else _downloaded()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): {_REMEDY}") from error
    if hashlib.sha256(content).hexdigest() != _SHA256:
        remedy = _REMEDY if folder else f"delete it, or {_REMEDY}"
        raise InputError(f"{path} is damaged, or is another model: {remedy}")
    return load(content)


def _downloaded() -> Path:
    """A copy in Hugging Face's cache is used without asking the network."""
    import huggingface_hub as hub  # Slow to import.

    if isinstance(cached := hub.try_to_load_from_cache(_MODEL, _FILE), str):
        return Path(cached)
    try:
        # Asked first, since a download that cannot start is tried again for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(_MODEL, _FILE))
        logging.getLogger("texsynth").info(
            "Downloading %s (%d MB) from Hugging Face; later runs skip this.", _MODEL, _MEGABYTES
        )
        return Path(hub.hf_hub_download(_MODEL, _FILE))
    except Exception as error:  # The client passes on those of whichever HTTP library it uses.
        raise InputError(
            f"cannot download the weights that find clutter ({type(error).__name__}): "
            f"connect to Hugging Face once, or {_REMEDY}"
        ) from error
