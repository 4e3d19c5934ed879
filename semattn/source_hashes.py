"""Hashes of what code does."""

import ast
import hashlib
from typing import Any

#: These fields of a syntax tree never change what the code computes.
_IGNORED = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx", "simple"}


def _meaning(node: Any) -> Any:
    """A syntax tree as nested lists. Empty fields are left out, since each Python adds some."""
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = [(name, _meaning(v)) for name, v in ast.iter_fields(node) if name not in _IGNORED]
    return [type(node).__name__, *sorted(each for each in fields if each[1] not in (None, []))]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def code_hash(source: str | bytes) -> str:
    """Comments, docstrings, annotations and layout count for nothing. Unlike `custom.digest`,
    which stored keys hold, it is the same in every version of Python."""
    return hashlib.sha256(ascii(_meaning(ast.parse(source))).encode()).hexdigest()[:16]
