"""Attention for sentence similarity. `load` gives a trained model, and `explore` sorts texts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from semattn.errors import SemattnError

if TYPE_CHECKING:
    from semattn.explorer import Exploration, explore
    from semattn.model import Model

__all__ = ["Exploration", "SemattnError", "explore", "load"]
__version__ = "0.1.0"


def load(name: str | Path = "minilm", device: str = "auto") -> "Model":
    """Open a shipped model by its name, or a saved one by its folder.

    The names are "minilm", "multilingual" and "tree". The device is auto, cpu, cuda or mps.
    """
    from semattn import model  # It imports torch, which `semattn --help` can do without.

    return model.load(name, device)


def __getattr__(name: str) -> Any:
    if name in ("Exploration", "explore"):  # These import pandas, so they wait until they are used.
        from semattn import explorer

        return getattr(explorer, name)
    raise AttributeError(f"module 'semattn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
