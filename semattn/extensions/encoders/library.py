"""Opening a model through sentence-transformers, with no pickle and none of its own code."""

import json
from pathlib import Path
from typing import Any

from semattn.errors import SemattnError
from semattn.extensions.encoders import hub, pretrained
from semattn.files import user_path


def open_model(name: str, device: str = "cpu") -> Any:
    """A `SentenceTransformer` or a `CrossEncoder`, by its name on the hub or its folder."""
    import sentence_transformers

    options = {"revision": hub.PINNED.get(name), "device": device}
    is_folder = (folder := user_path(name)).is_absolute() or folder.exists()
    with pretrained.opening(name, "sentence encoder or a reranker"):
        if is_folder:
            pretrained.check_no_pickle(folder)
            kind = _kind(name := str(folder))
        else:
            with hub.downloading(name):
                kind = _kind(name)
                pickled = _pickled_modules(name)
            if pickled:
                raise ValueError(f"{pickled[0]} is not in safetensors, and nothing is unpickled.")
        if kind not in ("SentenceTransformer", "CrossEncoder"):
            raise SemattnError(f"{name} is a {kind}, and not a dense encoder or a reranker.")
        with hub.bars():
            library = getattr(sentence_transformers, kind)
            model = library(name, model_kwargs=dict(pretrained.WEIGHTS), **options)
        if model.transformers_model is not None:
            pretrained.check_complete(model.transformers_model, model.tokenizer)
    return model.requires_grad_(False).eval()


def folder_of(name: str) -> Path:
    """A model on the hub is downloaded by its own library, which knows the files that it needs."""
    if Path(name).is_absolute():
        return Path(name)
    if not (
        (cached := hub.snapshot(name)) and any(map(Path.exists, cached.rglob("*.safetensors")))
    ):
        open_model(name)
    return hub.snapshot(name) or hub.folder(name)


def _file(name: str, path: str) -> str | None:
    from sentence_transformers.util.file_io import load_file_path

    found: str | None = load_file_path(name, path, revision=hub.PINNED.get(name))
    return found


def _json(name: str, path: str) -> Any:
    return json.loads(Path(found).read_bytes()) if (found := _file(name, path)) else {}


def _kind(name: str) -> str:
    """The library's class for it. Either class would open the other's model, and score wrongly."""
    if _json(name, "modules.json"):
        about = _json(name, "config_sentence_transformers.json")
        return str(about.get("model_type", "SentenceTransformer"))
    if not (config := _json(name, "config.json")):
        raise OSError(
            "it has no config.json, or the model hub has no such model, or is out of reach"
        )
    is_classifier = "ForSequenceClassification" in str(config.get("architectures"))
    return "CrossEncoder" if is_classifier else "SentenceTransformer"


def _pickled_modules(name: str) -> list[str]:
    """Those of a model on the hub whose weights the library would take from a pickle."""
    folders = [
        module["path"]
        for module in _json(name, "modules.json")
        if not module["type"].endswith((".Transformer", ".Pooling", ".Normalize"))
    ]
    return [
        folder
        for folder in folders
        if not _file(name, str(Path(folder, "model.safetensors")))
        and _file(name, str(Path(folder, "pytorch_model.bin")))
    ]
