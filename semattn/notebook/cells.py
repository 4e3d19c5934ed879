"""A notebook's code, read without running it: its parameters, outputs and variables."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from semattn.errors import SemattnError

#: The first line of a cell whose other lines are Python, and run in the notebook's namespace.
_RUNS_ITS_BODY = re.compile(r"\A\s*%%(time|capture|prun)\b.*\n")
_SCOPES = ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension


def read(path: Path, tag: str | None = None) -> list[str]:
    """The code cells, or those of them that have a tag."""
    try:
        return [
            "".join(cell["source"]).strip()
            for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]
            if cell["cell_type"] == "code" and tag in [None, *cell["metadata"].get("tags", [])]
        ]
    except (ValueError, KeyError, TypeError):
        raise SemattnError(f"{path} is not a Jupyter notebook.") from None


def _tree(cell: str) -> ast.Module:
    with suppress(SyntaxError):  # The kernel will report it better.
        return ast.parse(TransformerManager().transform_cell(_RUNS_ITS_BODY.sub("", cell)))
    return ast.Module([], [])


def assigned(cell: str) -> dict[str, Any]:
    """The cell's plain assignments. A value that is not a literal is given as `...`."""
    found: dict[str, Any] = {}
    for line in _tree(cell).body:
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
            target = line.targets[0] if isinstance(line, ast.Assign) else line.target
            if isinstance(target, ast.Name):
                found[target.id] = ...
                with suppress(ValueError):
                    found[target.id] = ast.literal_eval(line.value)
    return found


def _calls(cell: str, *names: str) -> Iterator[ast.Call]:
    calls = (node for node in ast.walk(_tree(cell)) if isinstance(node, ast.Call))
    return (call for call in calls if ast.unparse(call.func) in names)


def given_to_begin(cells: Sequence[str]) -> list[str]:
    calls = [call for cell in cells for call in _calls(cell, "begin")]
    return [node.id for call in calls for node in ast.walk(call) if isinstance(node, ast.Name)]


def outputs(cell: str) -> set[str]:
    """The names under which a cell writes tables and figures."""
    calls = [(call, 1) for call in _calls(cell, "show", "show.ledger")]
    calls += [(call, 3) for call in _calls(cell, "show.variants")]
    return {
        node.value
        for call, place in calls
        for name in [
            *call.args[place : place + 1],
            *(k.value for k in call.keywords if k.arg == "name"),
        ]
        for node in ast.walk(name)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }


def _bound(node: ast.AST, inner: bool = False) -> Iterator[tuple[str, bool]]:
    """Each name that is bound under a node, and whether that is in a scope of its own."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id, inner
    elif isinstance(node, ast.arg):
        yield node.arg, True
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.split(".")[0], inner
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name, inner
    for child in ast.iter_child_nodes(node):
        yield from _bound(child, inner or isinstance(node, _SCOPES))


def flow(cell: str) -> tuple[set[str], set[str]]:
    """The variables that a cell takes from earlier cells, and those that it assigns."""
    taken, made = set[str](), set[str]()
    for line in _tree(cell).body:
        bound = list(_bound(line))
        own = {name for name, inner in bound if inner or isinstance(line, ast.For)}
        names = (node for node in ast.walk(line) if isinstance(node, ast.Name))
        reads = isinstance(line, ast.AugAssign)
        taken |= {n.id for n in names if reads or isinstance(n.ctx, ast.Load)} - own - made
        made |= {name for name, inner in bound if not inner}
    return taken, made


def inputs(cells: Sequence[str]) -> set[str]:
    """The variables that a notebook uses before it sets them."""
    wanted: set[str] = set()
    for taken, made in map(flow, reversed(cells)):
        wanted = wanted - made | taken
    return wanted
