"""The one place from which the study reaches its extensions. It runs without them."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from semattn.errors import Unavailable

PACKAGE = "semattn.extensions"
#: What the extra `extensions` of pyproject.toml installs, by the names that are imported.
LIBRARIES = (
    "chardet",
    "faker",
    "huggingface_hub",
    "numba",
    "onnx",
    "onnxruntime",
    "openpyxl",
    "pyarrow",
    "pynndescent",
    "python_calamine",
    "sentence_transformers",
    "Stemmer",
    "stopwordsiso",
    "threadpoolctl",
    "tokenizers",
    "transformers",
    "xlrd",
)
#: The extensions' shipped models, and their notebooks.
MODELS = "english", "faithful", "minilm", "multilingual"
NOTEBOOKS = (
    "09_beyond_the_papers",
    "10_explore_your_texts",
    "11_train_your_own",
    "14_explaining_pairs",
)
INSTALL = 'pip install "semattn[extensions]"'


@cache
def is_installed() -> bool:
    return all(find_spec(name) for name in (PACKAGE, *LIBRARIES))


def require(what: str) -> None:
    if not is_installed():
        raise Unavailable(f"{what} needs semattn's extensions. Install them with: {INSTALL}")


def extension(module: str, what: str = "A transformer") -> Any:
    """A module of the extensions. `what` names the request, for the message if they are absent."""
    require(what)
    return import_module(f"{PACKAGE}.{module}")
