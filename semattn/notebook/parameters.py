"""A notebook's parameters, and the checks that papermill leaves out."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

from semattn import validation
from semattn.errors import SemattnError, check_choice, suggestion
from semattn.files import STUDY
from semattn.models.config import DEVICES, Config, is_device
from semattn.notebook import cells, kernel
from semattn.progress import warn

NOTEBOOKS = STUDY / "notebooks"
#: Every notebook takes these, whether or not it declares them.
UNIVERSAL = {"out": "semattn-out"} | dict.fromkeys(["only", "width", "font", "font_size"])
#: These say where and how the work is done, and change no result.
PLACES = "out", "jobs", "scheduler", "trust_code"
#: The types of the parameters whose default is None, where that is not text.
OPTIONAL: dict[str, type] = dict.fromkeys(["seeds", "epochs", "limit", "clusters"], int)
OPTIONAL |= {"width": float, "font_size": float}
LEAST = validation.LEAST | {
    "limit": 20,
    "clusters": 2,
    "size": 10,
    "audited": 10,
    "width": 2,
    "font_size": 4,
}


def notebook_path(name: str) -> Path:
    """A notebook's file, or one of ours by its number, its name or its place in the checkout."""
    given = Path(name).expanduser()
    if given.suffix == ".ipynb" and given.is_file():
        return given.resolve()
    if str(given.parent) not in (".", "notebooks") or name.startswith("./"):
        raise SemattnError(f"There is no notebook at {given}.")
    known = {path.stem: path for path in sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))}
    stem = given.name.removesuffix(".ipynb")
    for full, path in known.items():
        if stem in (full, full[3:]) or stem.zfill(2) == full[:2]:
            return path
    raise SemattnError(f"There is no notebook {name!r}. {suggestion(stem, known)}")


def defaults(notebook: Path) -> dict[str, Any]:
    """The assignments in the cell that is tagged `parameters`."""
    return cells.assigned("\n".join(cells.read(notebook, "parameters")))


def owners(kinds: Sequence[type[Config]]) -> dict[str, type[Config]]:
    """Each field of some kinds of config, with the first kind that has it. One that takes only
    a user's own class is no parameter."""
    return {
        field.name: kind
        for kind in reversed(kinds)
        for field in fields(kind)
        if validation.options(field.type) != (None,)
    }


def resolve(
    namespace: dict[str, Any],
    file: Path | None,
    ours: dict[str, Any],
    kinds: Sequence[type[Config]],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Every parameter's value, and those that differ from their defaults. Each is checked, and put
    back into the notebook's `namespace` in its proper type.

    `ours` has the defaults of our notebook of that name. They count before those of a copy, so that
    a value which a reader has typed into the cell of parameters is a change too.
    """
    declared, injected = kernel.parameters(cells.read(file, "parameters") if file else None)
    injected -= {"PAPERMILL_INPUT_PATH", "PAPERMILL_OUTPUT_PATH"}
    in_kernel, field_owners = bool(kernel.history()), owners(kinds)
    usual = {name: value for name, value in (declared | ours).items() if name in namespace}
    unset = cells.inputs(cells.read(file)) if file and injected else set()
    values, changed = dict(UNIVERSAL), {}
    for name in dict.fromkeys([*usual, *UNIVERSAL, *sorted(injected)]):
        if name in field_owners and name not in ours:  # A config's field that was added.
            if namespace[name] is not None or name in injected:
                value = convert_field(name, namespace[name], field_owners[name])
                namespace[name] = changed[name] = value
        elif name in usual or name in UNIVERSAL:
            # A kernel may hold a variable such as `width` that is no parameter.
            if name in namespace and (name in usual or name in injected or not in_kernel):
                default = usual.get(name, UNIVERSAL.get(name))
                values[name] = namespace[name] = convert(name, namespace[name], default)
                if default not in (values[name], ...):
                    changed[name] = values[name]
        elif name in unset:  # The notebook uses it, and leaves papermill to set it.
            changed[name] = namespace[name]
        else:
            check_choice("parameter", name, {*usual, *UNIVERSAL, *field_owners})
    return values | changed, changed


def convert(name: str, value: Any, default: Any) -> Any:
    """A value in its default's type. Text is read as it would be meant on a command line."""
    if default == [] and value is not default:  # A list of texts, which may hold commas.
        items = value if isinstance(value, list | tuple) else [value] * (value is not None)
        return [_parsed(name, item, str) for item in items]
    if isinstance(default, list) and value is not default:
        items = value if isinstance(value, list | tuple) else str(value).strip("[]").split(",")
        return [_parsed(name, item, float) for item in items]
    hint = OPTIONAL.get(name, str) | None if default is None else type(default)
    found = value if value is default else _parsed(name, value, hint)
    if name == "device" and not is_device(found):
        check_choice(name, found, DEVICES)
    return found


def convert_field(name: str, value: Any, kind: type[Config]) -> Any:
    """A value in the type of a config's field."""
    if callable(value):
        return value
    if not (listed := validation.options(hint := get_type_hints(kind)[name])):
        return _parsed(name, value, hint)
    check_choice(name, found := _parsed(name, value, str | None if None in listed else str), listed)
    return found


def _parsed(name: str, value: Any, hint: Any) -> Any:
    kind, *optional = get_args(hint) or [hint]
    text = str(value).strip().lower()
    if optional and text in ("none", "null") and (name != "header" or value is None):
        return None
    if kind is str and isinstance(value, int | float):
        if name not in ("header", "sheet"):
            warn(f"{name} is text, but was given as the number {value}. -r keeps it as typed.")
        value = str(value)
    elif kind is bool:
        value = {"true": True, "false": False}.get(text, value)
    elif kind in (int, float):
        with suppress(ValueError):  # Then the check names the fault.
            value = kind(text)
    if not text:
        raise SemattnError(f"{name} must be {validation.TYPES.get(kind)}, not {value!r}.")
    return validation.checked(name, value, hint, LEAST)


def absolute(value: Any) -> Any:
    """A path is made absolute, so that workers and saved models find the file from any folder."""
    if isinstance(value, str) and re.search(r"[./\\]", value) and Path(value).expanduser().exists():
        return str(Path(value).expanduser().resolve())
    return value
