"""The files of a pretrained encoder, from a folder or from the model hub. This needs no torch."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from semattn.errors import SemattnError, Unavailable
from semattn.files import user_path
from semattn.models.config import MINILM, MULTILINGUAL
from semattn.progress import announce

#: The commits that the shipped models were trained on.
PINNED = {
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
NEEDED = "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"
_FILES = {
    "allow_patterns": ["*.json", "*.safetensors", "*.txt", "*.model"],
    "ignore_patterns": ["onnx/*", "openvino/*"],
}


def snapshot(name: str) -> Path | None:
    """The model's folder in the client's cache, whole or not. To ask the client itself would
    take longer than all the rest of opening a shipped model."""
    from huggingface_hub.constants import HF_HUB_CACHE

    cache = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    latest = cache / "refs" / "main"
    commit = PINNED.get(name) or (latest.read_text() if latest.is_file() else None)
    return cache / "snapshots" / commit if commit else None


def folder(name: str) -> Path:
    """The hub is asked only if the cache lacks one of the files that we read."""
    if (path := user_path(name)).is_absolute() or path.exists():
        return path
    cached = snapshot(name)
    if cached and all((cached / file).exists() for file in NEEDED):
        return cached
    from huggingface_hub import snapshot_download

    with downloading(name):
        return Path(snapshot_download(name, revision=PINNED.get(name), **_FILES))


def check_files(name: str) -> None:
    """After a model has failed to open, name the file that is damaged, if there is one. The cache
    holds links, and it is a link's target that must be deleted."""
    path = user_path(name)
    home = path if path.is_dir() else snapshot(name)
    for file in sorted(home.rglob("*")) if home else []:
        try:
            if file.suffix == ".json" and file.exists():
                json.loads(file.read_bytes())
            elif file.suffix == ".safetensors" and file.exists():
                safe_open(file, "numpy")
        except (ValueError, SafetensorError):
            raise SemattnError(
                f"The model's {file.name} is damaged or cut short. If it came from the model hub, "
                f"delete {file.resolve()} and try again."
            ) from None


def bars() -> AbstractContextManager[object]:
    """The client draws its own progress bars, unless `SEMATTN_QUIET` is set."""
    from huggingface_hub.utils import disable_progress_bars

    return disable_progress_bars() if os.environ.get("SEMATTN_QUIET") else nullcontext()


@contextmanager
def downloading(name: str) -> Iterator[None]:
    """Turns whatever the hub's client raises into one message."""
    if not ((cached := snapshot(name)) and any(cached.glob("*.safetensors"))):
        announce(f"Downloading {name} from the model hub. This happens once.")
    try:
        with bars():
            yield
    except Exception as error:  # The client has an error of its own for every kind of fault.
        cause = _cause(error.__cause__ or error)
        raise Unavailable(
            f'Cannot get {name}: {cause}. The model "tree" needs no download.'
        ) from None


def _cause(error: BaseException) -> str:
    kind, status = type(error).__name__, getattr(getattr(error, "response", None), "status_code", 0)
    if kind == "GatedRepoError":
        return "it is gated. Accept its terms on the hub, and set HF_TOKEN"
    if kind in ("RepositoryNotFoundError", "HFValidationError") or status == 404:
        return "it is not a folder, and the model hub has no such model, or keeps it private"
    if kind == "ProxyError" or status == 407:
        return f"a proxy refused the connection ({error})"
    if status:
        return f"the model hub, or a proxy before it, answered with the status {status}"
    reason = (str(error).strip() or kind).splitlines()[0].rstrip(".")
    return reason if kind == "OSError" else f"the model hub is out of reach ({reason})"


def check_unchanged(name: str, weights: Mapping[str, np.ndarray], expected: str) -> None:
    if expected and expected != sample_hash(weights):
        raise SemattnError(f"{name} has changed since this model was trained on it.")


def sample_hash(weights: Mapping[str, np.ndarray]) -> str:
    """A hash of a sample of every weight. LoRA fits only the weights that it was made for."""
    sample = np.concatenate([weight.ravel()[:256] for weight in weights.values()])
    return hashlib.sha256(np.sort(sample).tobytes()).hexdigest()[:16]
