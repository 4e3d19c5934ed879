"""What `explain` and `contrast` return, as a table, plain data, text, HTML and an image."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from semattn.characters import printable
from semattn.extensions.explaining import shading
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

    def notes(self, scale: float, by: str, titles: tuple[str, str]) -> list[str]:
        """Lines that name the strongest parts on each side of 0, and any that were not read."""
        lines, count = [], 5 if by == "word" else 2
        for title, sign in zip(titles, (1, -1), strict=True):
            values = self.contributions
            order = [i for i in np.argsort(-sign * values) if sign * values[i] > 0.02 * scale]
            named = [f"{self._start(i)} {shading.number(values[i], scale)}" for i in order[:count]]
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


def _shortened(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:39].rsplit(' ', 1)[0]} …"


class _Display:
    """Texts on one colour scale, each with the list of its strongest parts."""

    by: str

    @property
    def heading(self) -> str:
        raise NotImplementedError

    def _shown(self) -> list[tuple[str, Side, tuple[str, str]]]:
        """Each text's title, the text, and the names of its values above and below 0."""
        raise NotImplementedError

    @property
    def scale(self) -> float:
        """The value that has the darkest colour."""
        return max(side.strongest for _, side, _ in self._shown())

    def as_text(self, colour: bool = False) -> str:
        """The numbers carry the meaning, and colour only repeats it."""
        lines, scale = [self.heading], self.scale
        for title, side, names in self._shown():
            text = shading.terminal(side.spans(scale)) if colour else shading.laid_out(side.text)
            lines += ["", *[title] * bool(title), text]
            lines += [f"  {note}" for note in side.notes(scale, self.by, names)]
        return "\n".join(lines)

    def as_html(self) -> str:
        blocks, scale = [shading.html_heading(self.heading)], self.scale
        for title, side, names in self._shown():
            blocks += [shading.html_heading(title)] * bool(title)
            blocks.append(shading.html(side.spans(scale), scale))
            blocks.append(shading.html_notes(side.notes(scale, self.by, names)))
        has_unread = not all(side.read.all() for _, side, _ in self._shown())
        return shading.html_box(blocks, scale, has_unread)

    def figure(self) -> "Figure":
        from semattn.extensions.explaining import drawing

        groups: dict[str, list[Any]] = {self.heading: []}
        for title, side, _ in self._shown():
            groups.setdefault(title or self.heading, []).append(
                (side.spans(self.scale), self.scale)
            )
        return drawing.shaded(groups)

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_mimebundle_(self, **_: object) -> object:
        """The image is for viewers that drop an HTML output's styles."""
        from semattn.show import outputs, style

        shown = outputs.picture(style.render(self.figure()))
        return shown.data | {"text/html": self.as_html()}, shown.metadata


_FOR_AND_AGAINST = "for", "against"


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(_Display):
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

    @property
    def table(self) -> "pd.DataFrame":
        return _table({"left": self.left, "right": self.right})

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `json.dumps` takes. A value that a model does not have is None."""
        about = {"score": self.score, "cosine": self.cosine, "method": self.method, "by": self.by}
        return about | {"left": _plain(self.left), "right": _plain(self.right)}

    @property
    def heading(self) -> str:
        is_other = self.cosine is not None and abs(self.cosine - self.score) > 1e-4
        cosine = f", cosine {self.cosine:.3f}" if is_other else ""
        return f"Score {self.score:.3f}{cosine}, method {self.method}"

    def _shown(self) -> list[tuple[str, Side, tuple[str, str]]]:
        return [("", side, _FOR_AND_AGAINST) for side in (self.left, self.right)]


@dataclass(frozen=True, repr=False, eq=False)
class Contrast(_Display):
    """Why one passage outranks another for a query: the explanation of each with that query."""

    first: Explanation
    second: Explanation

    @property
    def by(self) -> str:  # type: ignore[override]
        return self.first.by

    @property
    def margin(self) -> float:
        """The first passage's score minus the second's."""
        return self.first.score - self.second.score

    @property
    def query(self) -> Side:
        """Each value is that with the first passage minus that with the second."""
        one, other = self.first.left, self.second.left
        return replace(
            one,
            read=one.read | other.read,
            contributions=one.contributions - other.contributions,
            effects=one.effects - other.effects,
            matches=one.matches - other.matches,
        )

    def _sides(self) -> dict[str, Side]:
        return {"query": self.query, "first": self.first.right, "second": self.second.right}

    @property
    def table(self) -> "pd.DataFrame":
        return _table(self._sides())

    def to_dict(self) -> dict[str, Any]:
        both = {"first": self.first.to_dict(), "second": self.second.to_dict()}
        return {"margin": self.margin, "query": _plain(self.query)} | both

    @property
    def heading(self) -> str:
        winner = "first" if self.margin > 0 else "second"
        lead = f"The {winner} passage leads by {abs(self.margin):.3f}"
        return f"{lead if self.margin else 'The passages tie'}, method {self.first.method}"

    def _shown(self) -> list[tuple[str, Side, tuple[str, str]]]:
        favours = "favours the first", "favours the second"
        return [
            ("Query (blue favours the first passage, and orange the second)", self.query, favours),
            (f"First passage, score {self.first.score:.3f}", self.first.right, _FOR_AND_AGAINST),
            (f"Second passage, score {self.second.score:.3f}", self.second.right, _FOR_AND_AGAINST),
        ]


def _table(sides: dict[str, Side]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({"side": name} | row for name, side in sides.items() for row in side.rows())


def _plain(side: Side) -> dict[str, Any]:
    rows = [{name: v if v == v else None for name, v in row.items()} for row in side.rows()]
    return {"text": side.text, "effect_method": side.method, "parts": rows}
