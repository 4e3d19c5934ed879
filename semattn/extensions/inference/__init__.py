"""Opening the models that `semattn.load` hands over: our transformers, and a user's own."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semattn.errors import SemattnError
from semattn.extensions.encoders import hub
from semattn.inference import NO_INT8, storage
from semattn.models.config import Config, Transformer


def of_saved(saved: storage.Saved, device: str, int8: bool) -> Any:
    if _suits_onnx(saved.config, device):
        from semattn.extensions.inference.on_onnx import OnnxEncoder

        return OnnxEncoder(saved, int8)
    if int8:
        raise SemattnError(NO_INT8)
    if isinstance(saved.config, Transformer) and saved.config.is_untuned:
        return untuned(saved.config, device, saved.prompts)
    from semattn.extensions.inference.tuned import TunedEncoder

    return TunedEncoder(saved.config, storage.build(saved, device))


def untuned(config: Transformer, device: str, prompts: Sequence[str | None] = (None, None)) -> Any:
    from semattn.extensions.encoders.library import open_model
    from semattn.extensions.inference.library import around
    from semattn.models.devices import choose

    return around(open_model(config.encoder, str(choose(device))), config, prompts)


def of_the_library(given: Any, device: str, prompts: list[Any]) -> Any:
    from semattn.extensions.encoders.library import open_model
    from semattn.extensions.inference.library import around, check_prompt
    from semattn.models.devices import choose

    name, library = "", given
    if isinstance(given, str | os.PathLike):
        name = storage.encoder_name(given)  # type: ignore[arg-type]
        library = open_model(name, str(choose(device)))
    elif device != "auto" and not str(place := getattr(given, "device", device)).startswith(device):
        raise SemattnError(f"The model is on {place}, and stays there. Leave the device out.")
    for each in prompts:
        check_prompt(each, getattr(library, "prompts", {}))
    return around(library, Transformer.untuned(name, prompts[0]), prompts[1:])


def runs_on_onnx(name: str | Path, device: str) -> bool:
    return storage.is_saved(name) and _suits_onnx(storage.read(storage.locate(name)).config, device)


def _suits_onnx(config: Config, device: str) -> bool:
    """It is tested against torch on the bases of the shipped models, so it takes only those."""
    if not isinstance(config, Transformer) or config.encoder not in hub.PINNED:
        return False
    return config.pooling != "own" and _is_cpu(device)


def _is_cpu(device: str) -> bool:
    if device != "auto" or not shutil.which("nvidia-smi"):  # Then there is no need to ask torch.
        return device in ("auto", "cpu")
    from semattn.models.devices import choose

    return choose(device).type == "cpu"
