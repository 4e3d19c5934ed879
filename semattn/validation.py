"""The one check of a setting's type and range, for a config's field or a notebook's parameter."""

import math
import os
from typing import Any, Literal, get_args, get_origin

import msgspec

from semattn.errors import SemattnError
from semattn.files import user_path

TYPES = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}
#: Whole numbers are counts, from 1, and other numbers start from 0, but for these.
LEAST = {"seed": 0, "frozen_layers": 0, "rank": 0, "linked": 0, "lowest": -100, "highest": -100}


def checked(name: str, value: Any, hint: Any, least: dict[str, int] = LEAST) -> Any:
    """A value in its own type, so that 1, 1.0 and NumPy's 1 share a record."""
    kind = (get_args(hint) or [hint])[0]
    value = value.item() if getattr(value, "shape", None) == () else value
    if kind not in TYPES or (value is None and type(None) in get_args(hint)):
        return value
    if isinstance(value, os.PathLike) or (name in ("header", "sheet") and type(value) is int):
        value = str(value)
    try:
        found = msgspec.convert(value, float if kind is int else kind)
        if kind in (int, float) and not (math.isfinite(found) and kind(found) == found):
            raise ValueError(value)
    except (msgspec.ValidationError, ValueError):
        raise SemattnError(f"{name} must be {TYPES[kind]}, not {value!r}.") from None
    if kind in (int, float) and found < (bound := least.get(name, int(kind is int))):
        raise SemattnError(f"{name} must be at least {bound}, not {value!r}.")
    if kind is str and value.startswith("~") and name != "prompt":
        return str(user_path(value))
    return value if hint == float | None else kind(value)  # Stored keys hold those as typed.


def options(hint: Any) -> tuple[Any, ...]:
    """The values that a field may have, if its type lists them."""
    if get_origin(hint) is Literal:
        return get_args(hint)
    listed = [value for part in get_args(hint) for value in options(part)]
    return (*listed, None) if listed else ()
