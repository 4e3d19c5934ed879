"""What a notebook cell shows. Each has a fixed plain-text form, so that nbval can compare it."""

import html
import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

#: The metadata of an output that is the caption of the picture before it.
CAPTION = {"semattn": "caption"}
#: What a notebook's parameters count.
COUNTED = "seed|run|epoch|trial|sample|draw|hop|pair|sentence|text|word|passage|question|cluster"
#: After these words, 1 is a name and not a count, as in "seed 1 runs for longer".
NUMBERED = "seed|run|epoch|trial|hop|pair|track|figure|table"
_ONE_WITH_A_PLURAL = re.compile(rf"(\b(?i:{NUMBERED}) )?(?<![\w.,–-])(1 (?:{COUNTED}))s\b")


@dataclass
class Shown:
    label: str
    data: dict[str, Any]
    metadata: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<{self.label}>"

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        return self.data, self.metadata


@dataclass(repr=False)
class Captioned(Shown):
    """A picture, and under it a second output with its caption. That is text, so it wraps on a
    phone and can be searched. GitHub would show only one form of a single output."""

    caption: str = ""

    def _ipython_display_(self) -> None:
        from IPython.display import publish_display_data

        publish_display_data(self.data | {"text/plain": repr(self)}, self.metadata)
        if self.caption:
            marked_up = f"<p><em>{as_html_text(self.caption)}</em></p>"
            publish_display_data({"text/html": marked_up, "text/plain": self.caption}, CAPTION)


def as_html_text(text: str) -> str:
    """MathJax takes no formula across elements, so "$5 to $10" stays text."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))


def picture(png: bytes, label: str = "figure", caption: str = "", alt: str = "") -> Shown:
    """A PNG drawn at 200 dots an inch, shown at half that. `alt` is its alternative text."""
    metadata: dict[str, Any] = {"width": int.from_bytes(png[16:20]) // 2}
    if alt:
        metadata["alt"] = alt
    return Captioned(label, {"image/png": png}, {"image/png": metadata}, caption)


def alternative_text(figure: Any) -> str:
    """For a reader who cannot see a matplotlib figure: a plot's labels, or a drawing's words."""
    plots = [axes for axes in figure.axes if axes.axison and axes.get_label() != "<colorbar>"]
    if not plots:
        words = " ".join(text.get_text() for axes in figure.axes for text in axes.texts)
        return textwrap.shorten(f"A drawing with the words: {words}", 300, placeholder=" …")
    legends = filter(None, [*figure.legends, *(axes.get_legend() for axes in plots)])
    parts = {
        "Titles": [axes.get_title("left") or axes.get_title() for axes in plots],
        "Horizontal axis": [*(axes.get_xlabel() for axes in plots), figure.get_supxlabel()],
        "Vertical axis": [*(axes.get_ylabel() for axes in plots), figure.get_supylabel()],
        "Legend": [text.get_text() for legend in legends for text in legend.get_texts()],
    }
    sentences = ["A plot." if len(plots) == 1 else f"A plot with {len(plots)} panels."]
    for part, labels in parts.items():
        if distinct := dict.fromkeys(" ".join(label.split()) for label in labels if label):
            sentences.append(f"{part}: {'; '.join(distinct)}.")
    return " ".join(sentences)


def with_singulars(text: str) -> str:
    """Turns "1 seeds" into "1 seed"."""
    return _ONE_WITH_A_PLURAL.sub(lambda found: found[0] if found[1] else found[2], text)


def say(markdown: str) -> Shown:
    """Prose with computed numbers in it."""
    unwrapped = re.sub(r"(?<=\S) *\n +", " ", markdown.strip())
    return Shown("text", {"text/markdown": with_singulars(unwrapped)})


def source(*definitions: Callable[..., Any]) -> Shown:
    """The package's own code, so that what is explained is what runs."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in definitions)
    # In an HTML export, a block of code takes its font from what is around it.
    block = f'<div style="font-family: monospace">\n\n```python\n{code}```\n\n</div>'
    return Shown("source", {"text/markdown": block})
