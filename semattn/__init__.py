"""Attention for sentence similarity. `load` gives a trained model, and `explore` sorts texts."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semattn.errors import SemattnError

if TYPE_CHECKING:
    from semattn.exploration.explore import Exploration, explore
    from semattn.inference import Model
    from semattn.study.results import results

__all__ = ["Exploration", "SemattnError", "explore", "load", "results"]
__version__ = "0.1.0"
#: These import pandas, so they wait until they are used.
_LATER = {
    "Exploration": "exploration.explore",
    "explore": "exploration.explore",
    "results": "study.results",
}


def load(name: str | Path = "minilm", device: str = "auto", trust_code: bool = False) -> "Model":
    """Open a shipped model by its name, or a saved one by its folder.

    The names are "minilm", "multilingual" and "tree". The device is auto, cpu, cuda or mps.
    `trust_code` lets a saved model run the code of its own encoder or pair features.
    """
    from semattn import inference  # It imports torch, which `semattn --help` can do without.

    return inference.load(name, device, trust_code)


def __getattr__(name: str) -> Any:
    if name in _LATER:
        return getattr(import_module(f"semattn.{_LATER[name]}"), name)
    raise AttributeError(f"module 'semattn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
