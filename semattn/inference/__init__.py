"""Opening a model. torch is imported only for a model, or a task, that needs it."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from semattn.encoders import hub
from semattn.errors import SemattnError
from semattn.inference import storage
from semattn.inference.folders import DEFAULT_MODEL, encoder_name, is_saved, locate
from semattn.inference.model import Model
from semattn.models.config import Config, Transformer, check_device
from semattn.text.corpora import Pair

__all__ = ["Model", "load", "untrained"]


def load(
    name: str | Path = DEFAULT_MODEL,
    device: str = "auto",
    trust_code: bool = False,
    *,
    prompt: str | None = None,
    int8: bool = False,
) -> Model:
    """Open a shipped model, the folder of a saved one, or any sentence encoder, untuned.

    The names are "faithful", "minilm", "multilingual" and "tree". The device is auto, cpu, cuda,
    cuda:N or mps. `trust_code` lets a saved model run the code of its own encoder or features.
    `prompt` names one of an untuned encoder's prompts, or is one. `int8` is faster, and less exact.
    """
    check_device(device)
    if not is_saved(name):
        config = Transformer.untuned(encoder_name(name), prompt)
        model = untrained(config, [], device)
    else:
        if prompt is not None:
            raise SemattnError(f"{name} was trained with no prompt, and takes none.")
        saved = storage.read(locate(name), trust_code)
        build = partial(storage.build, saved, device)
        if _suits_onnx(saved.config, device):
            from semattn.inference.on_onnx import OnOnnx

            model = Model(saved.config, build, OnOnnx(saved, int8))
        else:
            model = Model(saved.config, build())
        model.explainer = saved.explainer
    if int8 and not hasattr(model.engine, "session"):
        raise SemattnError("int8 is for models on the shipped transformers' bases, on a CPU.")
    return model


def runs_on_onnx(name: str | Path, device: str) -> bool:
    return is_saved(name) and _suits_onnx(storage.read(locate(name)).config, device)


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


def untrained(config: Config, train: Sequence[Pair], device: str = "auto") -> Model:
    """A model as it stands before training on these pairs, which give it its vocabulary."""
    from semattn.training.building import build

    return Model(config, build(config, train, device))
