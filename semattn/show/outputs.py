"""What a notebook cell shows. Each has a fixed plain-text form, so that nbval can compare it."""

import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Shown:
    label: str
    data: dict[str, Any]
    metadata: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<{self.label}>"

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        return self.data, self.metadata


def picture(png: bytes, label: str = "figure") -> Shown:
    """A PNG drawn at 200 dots an inch, shown at half that."""
    width = int.from_bytes(png[16:20]) // 2
    return Shown(label, {"image/png": png}, {"image/png": {"width": width}})


def say(markdown: str) -> Shown:
    """Prose with computed numbers in it."""
    return Shown("text", {"text/markdown": re.sub(r"(?<=\S) *\n +", " ", markdown.strip())})


def source(*definitions: Callable[..., Any]) -> Shown:
    """The package's own code, so that what is explained is what runs."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in definitions)
    # In an HTML export, a block of code takes its font from what is around it.
    block = f'<div style="font-family: monospace">\n\n```python\n{code}```\n\n</div>'
    return Shown("source", {"text/markdown": block})
