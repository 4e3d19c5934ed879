"""Attention for sentence similarity. `load` gives a trained model, and `explore` sorts texts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semattn import cores, telemetry
from semattn.errors import SemattnError

if TYPE_CHECKING:
    from semattn.exploration.explore import Exploration, explore
    from semattn.inference import audit, load
    from semattn.study.results import results

__all__ = ["Exploration", "SemattnError", "audit", "explore", "load", "results"]
__version__ = "0.1.0"
#: These import NumPy or pandas, which `semattn --help` can do without, so they wait until used.
_LATER = {
    "audit": "inference",
    "Exploration": "exploration.explore",
    "explore": "exploration.explore",
    "load": "inference",
    "results": "study.results",
}

# Other libraries read these settings when they load, so they are made before any of them does.
telemetry.switch_off()
cores.limit_threads()


def __getattr__(name: str) -> Any:
    if name in _LATER:
        return getattr(import_module(f"semattn.{_LATER[name]}"), name)
    raise AttributeError(f"module 'semattn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
