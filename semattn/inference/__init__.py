"""Opening a model. torch is imported only for a model, or a task, that needs it."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semattn.encoders import hub
from semattn.errors import SemattnError
from semattn.inference import storage
from semattn.inference.comparison import Comparison
from semattn.inference.folders import DEFAULT_MODEL, encoder_name, fingerprint, is_saved, locate
from semattn.inference.model import Model
from semattn.models.config import Config, Transformer, check_device
from semattn.text.corpora import Pair

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Comparison", "Model", "audit", "fingerprint", "load", "untrained"]


def load(
    name: Any = DEFAULT_MODEL,
    device: str = "auto",
    trust_code: bool = False,
    *,
    prompt: str | None = None,
    query_prompt: str | None = None,
    document_prompt: str | None = None,
    int8: bool = False,
) -> Model:
    """Open a shipped model, the folder of a saved one, or a model of sentence-transformers: a name
    on the hub, a folder, a `SentenceTransformer` or a `CrossEncoder`.

    The device is auto, cpu, cuda, cuda:N or mps. `trust_code` lets a saved model run the code of
    its own parts. Each prompt is the name of one of an encoder's prompts, or a text to put first.
    `prompt` is for both sides. `int8` is faster, and less exact.
    """
    check_device(device)
    prompts = [prompt, query_prompt, document_prompt]
    if isinstance(name, str | os.PathLike) and is_saved(name):  # type: ignore[arg-type]
        folder = locate(name)  # type: ignore[arg-type]
        if any(each is not None for each in prompts):
            raise SemattnError(
                f"{name} was saved with its own prompts or none, and takes no other."
            )
        model = _saved(storage.read(folder, trust_code), device, int8)
    else:
        model = _of_the_library(name, device, prompts)
    if int8 and (model.is_library or not hasattr(model.engine, "session")):
        raise SemattnError("int8 is for models on the shipped transformers' bases, on a CPU.")
    return model


def _saved(saved: storage.Saved, device: str, int8: bool) -> Model:
    build = partial(storage.build, saved, device)
    if _is_untuned(saved.config):
        model = _untuned(saved.config, device, saved.prompts)
    elif _suits_onnx(saved.config, device):
        from semattn.inference.on_onnx import OnOnnx

        model = Model(saved.config, build, OnOnnx(saved, int8))
    else:
        model = Model(saved.config, build())
    model.explainer = saved.explainer
    return model


def _is_untuned(config: Config) -> bool:
    return isinstance(config, Transformer) and config.pooling == "own" and not config.rank


def _untuned(config: Any, device: str, prompts: Sequence[str | None] = (None, None)) -> Model:
    from semattn.encoders.library import open_model
    from semattn.inference.on_library import around
    from semattn.models.devices import choose

    return around(open_model(config.encoder, str(choose(device))), config, prompts)


def _of_the_library(given: Any, device: str, prompts: list[Any]) -> Model:
    from semattn.encoders.library import open_model
    from semattn.inference import on_library
    from semattn.models.devices import choose

    name, library = "", given
    if isinstance(given, str | os.PathLike):
        name = encoder_name(given)  # type: ignore[arg-type]
        library = open_model(name, str(choose(device)))
    elif device != "auto" and not str(place := getattr(given, "device", device)).startswith(device):
        raise SemattnError(f"The model is on {place}, and stays there. Leave the device out.")
    for each in prompts:
        on_library.check_prompt(each, getattr(library, "prompts", {}))
    return on_library.around(library, Transformer.untuned(name, prompts[0]), prompts[1:])


def audit(
    model: Any,
    texts: Iterable[str] | Iterable[tuple[str, str]],
    size: int = 300,
    methods: Mapping[str, Callable[..., Any]] | None = None,
) -> "pd.DataFrame":
    """A row for each attribution method, the most faithful first, on up to `size` texts or pairs.
    `model` is a model, or anything that `load` opens.

    `change` is how far the score of a pair, or of a text beside itself, moves without that method's
    top fifth of the left text's words. That is comprehensiveness, and `faithfulness` rescales it so
    that random words have 0 and leave-one-out has 1. Each of your own `methods` takes the model,
    the left text's words and the other text, and gives a number for each word.
    """
    from semattn.attribution import audit

    return audit.audit(model if isinstance(model, Model) else load(model), texts, size, methods)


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

    if _is_untuned(config):
        return _untuned(config, device)
    return Model(config, build(config, train, device))
