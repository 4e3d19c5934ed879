"""Opening a model. torch is imported only for a model, or a task, that needs it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from semattn import optional
from semattn.errors import SemattnError
from semattn.inference import storage
from semattn.inference.model import Comparison, CosineModel, Model
from semattn.inference.storage import DEFAULT_MODEL, fingerprint
from semattn.models.config import Config, Transformer, check_device
from semattn.text.corpora import Pair

if TYPE_CHECKING:
    import pandas as pd

    from semattn.models.network import Parts

__all__ = ["Comparison", "Model", "audit", "fingerprint", "load", "model_of", "untrained"]

NO_INT8 = "int8 is for models on the shipped transformers' bases, on a CPU."


def load(
    name: Any = DEFAULT_MODEL,
    device: str = "auto",
    trust_code: bool = False,
    *,
    prompt: str | None = None,
    query_prompt: str | None = None,
    document_prompt: str | None = None,
    int8: bool = False,
) -> Any:
    """Open a shipped model, the folder of a saved one, or a model of sentence-transformers: a name
    on the hub, a folder, a `SentenceTransformer` or a `CrossEncoder`.

    The device is auto, cpu, cuda, cuda:N or mps. `trust_code` lets a saved model run the code of
    its own parts. Each prompt is the name of one of an encoder's prompts, or a text to put first.
    `prompt` is for both sides. `int8` is faster, and less exact. All but the papers' models need
    the extensions.
    """
    check_device(device)
    prompts = [prompt, query_prompt, document_prompt]
    if not (isinstance(name, str | os.PathLike) and storage.is_saved(name)):  # type: ignore[arg-type]
        extension = optional.extension("inference", "A model of sentence-transformers")
        if int8:
            raise SemattnError(NO_INT8)
        return extension.of_the_library(name, device, prompts)
    folder = storage.locate(name)  # type: ignore[arg-type]
    if any(each is not None for each in prompts):
        raise SemattnError(f"{name} was saved with its own prompts or none, and takes no other.")
    saved = storage.read(folder, trust_code)
    if isinstance(saved.config, Transformer):
        model = optional.extension("inference").of_saved(saved, device, int8)
    elif int8:
        raise SemattnError(NO_INT8)
    else:
        model = model_of(saved.config, storage.build(saved, device))
    if saved.explainer:
        model.explainer = saved.explainer
    return model


def model_of(config: Config, parts: "Parts") -> Model:
    """The model around a network in torch."""
    if isinstance(config, Transformer):
        return optional.extension("inference.tuned").TunedEncoder(config, parts)
    return CosineModel(config, parts) if config.is_cosine else Model(config, parts)


def untrained(config: Config, train: Sequence[Pair], device: str = "auto") -> Any:
    """A model as it stands before training on these pairs, which give it its vocabulary."""
    from semattn.training.building import build

    if isinstance(config, Transformer) and config.is_untuned:
        return optional.extension("inference").untuned(config, device)
    return model_of(config, build(config, train, device))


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
    from semattn.inference import auditing

    opened = model if hasattr(model, "perturbed") else load(model)
    return auditing.audit(opened, texts, size, methods)
