"""What `explain` returns, as a table, plain data, text, HTML and an image."""

import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from semattn.characters import printable
from semattn.extensions.explaining import shading
from semattn.text.summaries import spelt_out
from semattn.text.words import Word

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Side:
    """One text of a pair. Each array has a value for each of its words or sentences."""

    text: str
    parts: list[Word]
    read: np.ndarray
    contributions: np.ndarray
    effects: np.ndarray
    #: The method that gave the effects.
    method: str
    matches: np.ndarray
    attention: np.ndarray | None = None

    @property
    def strongest(self) -> float:
        return float(np.abs(self.contributions).max())

    def spans(self, scale: float | None = None) -> list[tuple[str, float | None]]:
        """The whole text in parts, each with its contribution over `scale`, or None if unread."""
        spans: list[tuple[str, float | None]] = []
        strengths, done = self.contributions / (scale or self.strongest or 1), 0
        for part, strength, is_read in zip(self.parts, strengths, self.read, strict=True):
            spans.append((self.text[done : part.start], 0.0 if is_read else None))
            spans.append((part.text, float(strength) if is_read else None))
            done = part.end
        return [span for span in spans if span[0]]

    def rows(self) -> list[dict[str, Any]]:
        columns = {"contribution": self.contributions, "effect": self.effects}
        columns |= {"match": self.matches, "read": self.read}
        columns |= {} if self.attention is None else {"attention": self.attention}
        return [
            part._asdict() | {name: values[i].item() for name, values in columns.items()}
            for i, part in enumerate(self.parts)
        ]

    def named(self) -> list[tuple[str, float]]:
        """The parts that a reader would name, with their contributions. "can't" is one of them,
        and a punctuation mark is none."""
        found: list[tuple[str, float]] = []
        for i, (part, value) in enumerate(zip(self.parts, self.contributions, strict=True)):
            if found and spelt_out(part.text) == "not" and self.parts[i - 1].end == part.start:
                found[-1] = found[-1][0] + part.text, found[-1][1] + value
            else:
                found.append((self._start(i), value))
        return [(name, value) for name, value in found if not _is_punctuation(name)]

    def notes(self, scale: float, by: str, titles: tuple[str, str]) -> list[str]:
        """Lines that name the strongest parts on each side of 0, and any that were not read."""
        lines, count = [], 5 if by == "word" else 2
        for title, sign in zip(titles, (1, -1), strict=True):
            parts = [(name, value) for name, value in self.named() if sign * value > 0.02 * scale]
            parts.sort(key=lambda part: -abs(part[1]))
            named = [f"{name} {shading.number(value, scale)}" for name, value in parts[:count]]
            lines += [f"{title}: {', '.join(named)}"] * bool(named)
        if self.attention is not None:
            order = list(np.argsort(-self.attention)[:3])
            named = [f"{self._start(i)} {self.attention[i]:.2f}" for i in order]
            lines.append(f"most attention: {', '.join(named)}")
        if len(unread := np.flatnonzero(~self.read)):
            start = _shortened(self.text[self.parts[unread[0]].start :])
            lines.append(f"unread: {len(unread)} of {len(self.parts)} {by}s, from “{start}”")
        return [printable(line) for line in lines]

    def _start(self, i: int) -> str:
        return _shortened(self.parts[i].text)


def _is_punctuation(text: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in text)


def _shortened(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:39].rsplit(' ', 1)[0]} …"


class Display:
    """Texts on one colour scale, each with the list of its strongest parts."""

    by: str
    #: What the two colours mean, and the titles of the lists of parts above and below 0.
    colours, titles = shading.MEANINGS, ("for", "against")

    @property
    def heading(self) -> str:
        raise NotImplementedError

    @property
    def summary(self) -> str:
        return ""

    def shown(self) -> list[tuple[str, Side]]:
        """Each text under its title, with the values that are shaded."""
        raise NotImplementedError

    @property
    def scale(self) -> float:
        """The value that has the darkest colour."""
        return max(side.strongest for _, side in self.shown())

    def as_text(self, colour: bool = False) -> str:
        """The numbers carry the meaning, and colour only repeats it."""
        lines, scale = [self.heading, *[self.summary] * bool(self.summary)], self.scale
        for title, side in self.shown():
            text = shading.terminal(side.spans(scale)) if colour else shading.laid_out(side.text)
            lines += ["", *[title] * bool(title), text]
            lines += [f"  {note}" for note in side.notes(scale, self.by, self.titles)]
        return "\n".join(lines)

    def as_html(self) -> str:
        blocks, scale = [shading.html_heading(self.heading)], self.scale
        blocks += [shading.html([(self.summary, 0.0)])] * bool(self.summary)
        for title, side in self.shown():
            blocks += [shading.html_heading(title)] * bool(title)
            blocks.append(shading.html(side.spans(scale), scale))
            blocks.append(shading.html_notes(side.notes(scale, self.by, self.titles)))
        has_unread = not all(side.read.all() for _, side in self.shown())
        return shading.html_box(blocks, scale, shading.key(has_unread, self.colours))

    def groups(self) -> dict[str, list[Any]]:
        """The texts as `drawing.shaded` takes them."""
        groups = {self.heading: [([(self.summary, 0.0)], self.scale)] * bool(self.summary)}
        for title, side in self.shown():
            spans: Any = side.spans(self.scale)
            groups.setdefault(title or self.heading, []).append((spans, self.scale))
        return groups

    def figure(self) -> "Figure":
        from semattn.extensions.explaining import drawing

        return drawing.shaded(self.groups(), self.colours)

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_mimebundle_(self, **_: object) -> object:
        """The image is for viewers that drop an HTML output's styles."""
        from semattn.show import outputs, style

        shown = outputs.picture(style.render(self.figure()))
        return shown.data | {"text/html": self.as_html()}, shown.metadata


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Display):
    """Why two texts have their score. A value above 0 counts for the match, and one below 0
    against it. An effect is how far the score falls when that word or sentence is deleted."""

    score: float
    #: None for a model that does not score by a cosine.
    cosine: float | None
    #: The method that gave the contributions, which are shaded.
    method: str
    by: str
    left: Side
    right: Side
    #: The score in the contributions' units, which may be those of a cosine or a logit.
    raw_score: float

    @property
    def table(self) -> "pd.DataFrame":
        return table_of({"left": self.left, "right": self.right})

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `json.dumps` takes. A value that a model does not have is None."""
        about = {"score": self.score, "cosine": self.cosine, "method": self.method, "by": self.by}
        return about | {"left": plain(self.left), "right": plain(self.right)}

    @property
    def heading(self) -> str:
        is_other = self.cosine is not None and abs(self.cosine - self.score) > 1e-4
        cosine = f", cosine {self.cosine:.3f}" if is_other else ""
        return f"Score {self.score:.3f}{cosine}, method {self.method}"

    def shown(self) -> list[tuple[str, Side]]:
        return [("", self.left), ("", self.right)]


def table_of(sides: dict[str, Side]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({"side": name} | row for name, side in sides.items() for row in side.rows())


def plain(side: Side) -> dict[str, Any]:
    rows = [{name: v if v == v else None for name, v in row.items()} for row in side.rows()]
    return {"text": side.text, "effect_method": side.method, "parts": rows}
