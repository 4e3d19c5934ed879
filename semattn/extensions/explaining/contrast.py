"""Why one passage outranks another for a query."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from semattn.characters import printable
from semattn.extensions.explaining.explanation import Display, Explanation, Side, plain, table_of

if TYPE_CHECKING:
    import pandas as pd

#: The summary names at most this many words, or one sentence.
DECIDING = 3


def _times(side: Side, factor: float) -> Side:
    return replace(side, contributions=factor * side.contributions)


@dataclass(frozen=True, repr=False, eq=False)
class Contrast(Display):
    """The explanation of each passage with the query. The first passage's contributions, minus the
    second's, add up to the margin."""

    first: Explanation
    second: Explanation

    colours = titles = "favours the first passage", "favours the second"

    @classmethod
    def of(cls, first: Explanation, second: Explanation) -> Self:
        """No method's values add up to the score: LRP loses a part to the biases and the special
        tokens, and deletions overlap. So the values are put into the score's units, and what they
        then miss of the margin is divided among both passages' parts, in proportion to their size.
        """
        margin, raw_margin = first.score - second.score, first.raw_score - second.raw_score
        slope = margin / raw_margin if margin * raw_margin > 0 else 1.0
        passages = [_times(each.right, slope) for each in (first, second)]
        missing = margin - (passages[0].contributions.sum() - passages[1].contributions.sum())
        sizes = [np.abs(side.contributions) + 1e-12 * side.read for side in passages]
        rate = missing / sum(each.sum() for each in sizes)
        found = []
        for why, side, size, sign in zip((first, second), passages, sizes, (1, -1), strict=True):
            right = replace(side, contributions=side.contributions + sign * rate * size)
            found.append(replace(why, left=_times(why.left, slope), right=right))
        return cls(*found)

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

    @property
    def table(self) -> "pd.DataFrame":
        sides = {"query": self.query, "first": self.first.right, "second": self.second.right}
        return table_of(sides)

    def to_dict(self) -> dict[str, Any]:
        both = {"first": self.first.to_dict(), "second": self.second.to_dict()}
        return {"margin": self.margin, "query": plain(self.query)} | both

    @property
    def heading(self) -> str:
        winner = "first" if self.margin > 0 else "second"
        lead = f"The {winner} passage wins by {abs(self.margin):.3f}"
        return f"{lead if self.margin else 'The passages tie'}, method {self.first.method}"

    @property
    def summary(self) -> str:
        """The parts that add most to the winner's margin."""
        passages = dict(zip(("first", "second"), self._passages(), strict=True))
        parts = [
            (np.sign(self.margin) * value, where, name)
            for where, side in passages.items()
            for name, value in side.named()
        ]
        deciding = sorted(parts, reverse=True)[: DECIDING if self.by == "word" else 1]
        clauses = []
        for passage in passages:
            names = [
                f"“{name}”" for value, where, name in deciding if where == passage and value > 0
            ]
            clauses += [f"{', '.join(names)} in the {passage} passage"] * bool(names)
        return printable(f"It wins most through {', and '.join(clauses)}.") * bool(clauses)

    def _passages(self) -> tuple[Side, Side]:
        """As they are shaded. What raises the second passage's score counts against the first."""
        return self.first.right, _times(self.second.right, -1)

    def shown(self) -> list[tuple[str, Side]]:
        first, second = self._passages()
        marks = [" (wins)" * (sign * self.margin > 0) for sign in (1, -1)]
        return [
            ("Query", self.query),
            (f"First passage, score {self.first.score:.3f}{marks[0]}", first),
            (f"Second passage, score {self.second.score:.3f}{marks[1]}", second),
        ]
