"""Attention for sentence similarity. `load` gives a trained model, and `explore` sorts texts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semattn import cores, optional, telemetry
from semattn.errors import SemattnError

if TYPE_CHECKING:
    from semattn.extensions.exploration.explore import Exploration, explore
    from semattn.inference import audit, load
    from semattn.study.results import results

__all__ = ["Exploration", "SemattnError", "audit", "explore", "load", "results"]
__version__ = "0.1.0"
#: These import NumPy or pandas, which `semattn --help` can do without, so they wait until used.
_LATER = {"audit": "inference", "load": "inference", "results": "study.results"}

# Other libraries read these settings when they load, so they are made before any of them does.
telemetry.switch_off()
cores.limit_threads()


def __getattr__(name: str) -> Any:
    if name in _LATER:
        return getattr(import_module(f"semattn.{_LATER[name]}"), name)
    if name in ("Exploration", "explore"):
        return getattr(optional.extension("exploration.explore", f"semattn.{name}"), name)
    raise AttributeError(f"module 'semattn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*(__all__ if optional.is_installed() else ["SemattnError", *_LATER]), "__version__"]
