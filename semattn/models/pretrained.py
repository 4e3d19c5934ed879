"""A pretrained transformer and its tokenizer, from the model hub or from a folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from semattn.errors import SemattnError, Unavailable
from semattn.progress import announce


@contextmanager
def _hushed() -> Iterator[None]:
    """transformers reports on every load, with a progress bar. We say what matters."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


@lru_cache(maxsize=2)  # A large vocabulary takes seconds to read.
def _tokenizer(name: str, **options: bool) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) < 2 * len(tokenizer.all_special_ids):  # It makes one up if there is no file.
        raise OSError("it has no tokenizer")
    return tokenizer


def _open(name: str, offline: bool) -> tuple[Any, Any]:
    from transformers import AutoModel

    options = {"local_files_only": offline, "trust_remote_code": False}
    model = AutoModel.from_pretrained(name, use_safetensors=True, dtype=torch.float32, **options)
    model.pooler = None  # BERT's own sentence vector, which attention replaces.
    return model, _tokenizer(name, **options)


def load(name: str) -> tuple[Any, Any]:
    """The hub is asked only for a model that is not on this machine yet."""
    from safetensors import SafetensorError

    try:
        with _hushed():
            return _open(name, offline=True)
    except (OSError, ValueError, SafetensorError) as error:
        if Path(name).is_absolute() or Path(name).exists():
            reason = str(error).splitlines()[0]
            raise SemattnError(f"{name} is not the folder of a transformer: {reason}") from None
    announce(f"Downloading {name} from the model hub. This happens once.")
    with suppress(Exception):  # The hub's client has an error of its own for every kind of fault.
        _download(name)
        with _hushed():
            return _open(name, offline=True)
    raise Unavailable(
        f"Cannot get {name}: the model hub is out of reach, or has no such model in safetensors. "
        'The model "tree" needs no download.'
    )


def _download(name: str) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    get_hf_file_metadata(hf_hub_url(name, "config.json"))  # This fails at once, with no retries.
    _open(name, offline=False)


def fingerprint(model: Any) -> str:
    """A hash of a sample of every weight. An update fits only the weights that it was made for."""
    sample = torch.cat([weight.detach().flatten()[:256] for weight in model.parameters()])
    return hashlib.sha256(sample.sort().values.numpy().tobytes()).hexdigest()[:16]
