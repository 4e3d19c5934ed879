"""Loading a pretrained transformer to fine-tune, and the checks that any loading makes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from semattn.errors import SemattnError
from semattn.extensions.encoders import hub

#: On a GPU, transformers may otherwise replace layers with compiled code from the model hub.
WEIGHTS = {"use_safetensors": True, "dtype": torch.float32, "use_kernels": False}


@contextmanager
def hushed() -> Iterator[None]:
    """transformers reports on every load, with a progress bar. We say what matters."""
    from transformers.utils import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": 1}))
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


@contextmanager
def opening(name: str, kind: str) -> Iterator[None]:
    """Weights that are made under inference mode would allow no gradient, so that is left."""
    try:
        with hushed(), torch.inference_mode(False):
            yield
    except Exception as error:  # Each kind of damaged file raises an error of its own.
        hub.check_files(name)
        if isinstance(error, SemattnError):
            raise
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise SemattnError(f"{name} is not the folder of a {kind}: {reason}") from None


def check_no_pickle(folder: Path) -> None:
    for path in folder.rglob("pytorch_model.bin"):  # The library would fall back on it.
        if not any(path.parent.glob("model.safetensors*")):
            raise ValueError(f"{path} is not in safetensors, and nothing is unpickled.")


def check_complete(model: Any, tokenizer: Any) -> None:
    """transformers makes up any weight or tokenizer that a folder lacks. It marks the weights
    that it has read. BERT's pooler is never used, and many checkpoints omit it."""
    unread = [n for n, w in model.named_parameters() if not hasattr(w, "_is_hf_initialized")]
    if missing := [name for name in unread if not name.startswith("pooler.")]:
        raise ValueError(f"its checkpoint lacks {len(missing)} weights, such as {missing[0]}.")
    if len(tokenizer) < 2 * len(tokenizer.all_special_ids):
        raise ValueError("it has no tokenizer.")


@lru_cache(maxsize=2)  # A large vocabulary takes seconds to read.
def _tokenizer(folder: Path) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def load(name: str) -> tuple[Any, Any]:
    """A transformer to fine-tune, and its tokenizer."""
    from transformers import AutoModel

    folder = hub.folder(name)
    with opening(name, "transformer"):
        check_no_pickle(folder)
        model = AutoModel.from_pretrained(folder, trust_remote_code=False, **WEIGHTS)
        model = model.get_encoder() if model.config.is_encoder_decoder else model
        check_complete(model, tokenizer := _tokenizer(folder))
    model.pooler = None  # BERT's own sentence vector, which attention replaces.
    return model, tokenizer


def arrays(model: Any) -> dict[str, np.ndarray]:
    return {name: weight.detach().numpy() for name, weight in model.named_parameters()}
