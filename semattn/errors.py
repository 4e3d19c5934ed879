"""The errors that are meant to be read by a user, without a traceback."""

import math
import sys
from numbers import Integral
from pathlib import Path


class SemattnError(Exception):
    """Bad input or a missing resource. The message names the cause and the remedy."""


class Unavailable(SemattnError):
    """A corpus, language resource or pretrained model cannot be had."""


class Diverged(SemattnError):
    """Training has left the finite numbers, so it gives no record and no model."""


def report_damage(path: Path) -> None:
    """Name a cached file or record that cannot be read and is about to be made again."""
    print(f"{path} is damaged, and will be rebuilt.", file=sys.stderr)


def check_count(name: str, value: object, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        end = "" if most == math.inf else f" to {most}"
        raise SemattnError(f"{name} must be a whole number from 1{end}, not {value!r}.")
