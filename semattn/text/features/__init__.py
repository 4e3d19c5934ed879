"""The pair-feature adapter: any function of two texts can feed Zhuang and Chang's head."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from semattn import custom
from semattn.errors import SemattnError
from semattn.progress import progress
from semattn.text.arrays import cached
from semattn.text.features import takelab

#: Raised when the built-in features change, with `Zhuang.version`.
VERSION = 1
_functions: dict[str, Callable[[str, str], Any]] = {
    "takelab": lru_cache(2048)(takelab.describe),
    "none": lambda left, right: (),
}


def extract(name: str, lefts: Sequence[str], rights: Sequence[str]) -> np.ndarray:
    """[pairs, features]. The built-in features of a whole corpus are cached on disk."""
    function = custom.find(name, _functions, "set of pair features")

    def compute() -> dict[str, np.ndarray]:
        pairs = progress(zip(lefts, rights, strict=True), "Pair features", len(lefts))
        rows = [_row(name, function(left, right), left, right) for left, right in pairs]
        if len({len(row) for row in rows}) > 1:
            raise SemattnError(f"The features {name!r} differ in number from pair to pair.")
        return {"features": np.stack(rows)}

    if name != "takelab" or len(lefts) < 250:
        return compute()["features"]
    digest = hashlib.sha256(json.dumps([list(lefts), list(rights)]).encode()).hexdigest()
    return cached(f"takelab-{VERSION}-{digest[:16]}", compute)["features"]


def _row(name: str, values: Any, left: str, right: str) -> np.ndarray:
    row = np.array(list(values.values()) if isinstance(values, Mapping) else values, np.float32)
    if not np.isfinite(row).all():
        raise SemattnError(f"The features {name!r} are not finite for {left!r} and {right!r}.")
    return row.ravel()
