"""A user's own loss, encoder or pair features, under a name that covers its code.

A config holds only the name, such as `huber-1f3a9c02`, which ends in the hash of some source.
Every run builds the part from that source, and never uses the user's own object. So the code that
trains is the code that the record names.
"""

import ast
import hashlib
import linecache
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from semattn.custom.capture import standalone, title_of
from semattn.custom.comparing import is_same
from semattn.errors import SemattnError

__all__ = ["digest", "find", "is_name", "name_of", "register", "sources", "standalone"]

#: The source of each name, with the imports, helpers and constants that it uses.
KNOWN: dict[str, str] = {}


def digest(source: str) -> str:
    """A hash of what code does. Comments, docstrings, layout and annotations count for nothing,
    and nor does the module that a name is imported from, or a module's being an extension."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Name("_")
        elif isinstance(node, ast.ImportFrom):
            node.module, node.level = "_", 0
        elif isinstance(node, ast.alias):
            node.name = node.name.replace("semattn.extensions.", "semattn.")
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()[:8]


def register(definition: Any) -> str:
    """Its source is kept as it was typed, if that builds the same object. If not, values take the
    place of the expressions that gave them."""
    with suppress(SemattnError):
        return _registered(definition, as_typed=True)
    return _registered(definition, as_typed=False)


def _registered(definition: Any, as_typed: bool) -> str:
    source = standalone(definition, as_typed=as_typed)
    name = f"{title_of(definition)}-{digest(source)}"
    if not is_same(definition, _built(name, source), as_typed):
        raise SemattnError(
            f"{definition.__name__} is not what its source would build now. Run its cell again, or "
            "reload its file. Make random values and layers in __init__, and change no class later."
        )
    KNOWN[name] = source
    return name


def _built(name: str, source: str) -> Any:
    """Run the source in an empty module. Tracebacks can show its lines."""
    file, title = f"<{name}>", name.rpartition("-")[0]
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    namespace: dict[str, Any] = {"__name__": "__main__"}
    try:
        exec(compile(source, file, "exec"), namespace)
        return namespace[title]
    except Exception as error:  # It is the user's code, and may fail in any way.
        raise SemattnError(
            f"{title} cannot be built from its source alone: {error!r}. Define it at the top "
            "level of a cell or a file, from imports, constants and your other definitions."
        ) from error


def name_of(value: Any) -> Any:
    """A value as a config holds it."""
    return register(value) if callable(value) else value


def is_name(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[^/\\]+-[0-9a-f]{8}", value))


def find(name: str, built_in: dict[str, Any], what: str) -> Any:
    """A user's definition is built afresh each time, so no run leaves state for the next."""
    if name not in built_in and name not in KNOWN:
        raise SemattnError(
            f"No {what} is named {name!r}. Use {', '.join(built_in)}, or a definition of your own."
        )
    return built_in[name] if name in built_in else _built(name, KNOWN[name])


def sources(values: Iterable[object]) -> dict[str, str]:
    return {value: KNOWN[value] for value in values if isinstance(value, str) and value in KNOWN}
