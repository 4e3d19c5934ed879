"""A notebook's parameters, and the checks that papermill leaves out."""

import ast
import difflib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from semattn.errors import SemattnError
from semattn.files import STUDY
from semattn.models.config import DEVICES

NOTEBOOKS = STUDY / "notebooks"
#: The types of the parameters whose default is None, where that is not text.
OPTIONAL = {"epochs": int, "limit": int, "clusters": int}
#: Whole numbers are counts, from 1, but for these.
LEAST = {"seed": 0, "limit": 20, "clusters": 2, "size": 10, "lowest": -100, "highest": -99}
_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list of numbers",
}


def suggestion(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {near[0]}?" if near else f"The choices are {', '.join(sorted(known))}."


def notebook_path(name: str) -> Path:
    """A notebook, by its number, its name or its file's name."""
    known = {path.stem: path for path in sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))}
    stem = Path(name).name.removesuffix(".ipynb")
    for full, path in known.items():
        if stem in (full, full[3:]) or stem.zfill(2) == full[:2]:
            return path
    raise SemattnError(f"There is no notebook {name!r}. {suggestion(stem, known)}")


def defaults(notebook: Path) -> dict[str, Any]:
    """The assignments in the cell that is tagged `parameters`."""
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    cell = next(cell for cell in cells if "parameters" in cell["metadata"].get("tags", []))
    return {
        ast.unparse(line.targets[0]): ast.literal_eval(line.value)
        for line in ast.parse("".join(cell["source"])).body
        if isinstance(line, ast.Assign)
    }


def convert(name: str, value: Any, default: Any) -> Any:
    """A value in its parameter's type. Text is read as it would be meant on a command line."""
    kind = OPTIONAL.get(name, str) if default is None else type(default)
    if default is None and str(value).lower() in ("none", "null"):
        return None
    try:
        found = _as(kind, value)
    except (ValueError, TypeError):
        raise SemattnError(f"{name} must be {_NAMES[kind]}, not {value!r}.") from None
    if kind is int and found < LEAST.get(name, 1):
        raise SemattnError(f"{name} must be at least {LEAST.get(name, 1)}, not {found}.")
    if name == "device" and found not in DEVICES:
        raise SemattnError(f"There is no device {found!r}. {suggestion(found, DEVICES)}")
    return found


def _as(kind: type, value: Any) -> Any:
    if kind is bool:
        return ["false", "true"].index(str(value).lower()) == 1
    if kind is list:
        items = value if isinstance(value, list | tuple) else str(value).strip("[]").split(",")
        return [float(item) for item in items]
    if kind is str and (value is None or not str(value).strip()):
        raise ValueError(value)
    return kind(str(value))
