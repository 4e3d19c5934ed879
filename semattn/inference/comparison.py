"""What `Model.compare` returns."""

from dataclasses import dataclass

import numpy as np

from semattn.characters import printable
from semattn.show.terminal import marked
from semattn.text.summaries import Attended


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Two texts, their score from 0 to 1, and their weights. It draws itself in a notebook."""

    score: float
    left: Attended
    right: Attended
    #: With a cosine head, [left words, right words]. These sum to the cosine.
    alignment: np.ndarray | None = None
    #: Whether the words are marked by their shares of that cosine, and not by attention.
    by_shares: bool = True

    def __repr__(self) -> str:
        return comparison_text(self)

    def _repr_mimebundle_(self, **_: object) -> object:
        from semattn.show import alignment, highlights, outputs, style

        if self.alignment is None or not self.by_shares:
            figure = highlights.comparisons([self])
        else:
            left, right = ([word.text for word in side.words] for side in (self.left, self.right))
            figure = alignment.grid(self.alignment, left, right, self.score)
        return outputs.picture(style.render(figure))._repr_mimebundle_()


def comparison_text(found: Comparison, colour: bool = False) -> str:
    lines = [marked(side.spans(), colour) for side in (found.left, found.right)]
    lines.append(f"similarity {found.score:.2f}   ([[most weight]], [next two])")
    if found.by_shares and (parts := found.alignment) is not None:
        largest = (divmod(place, parts.shape[1]) for place in (-parts).argsort(axis=None)[:3])
        links = [
            f"{found.left.words[i].text} ~ {found.right.words[j].text} {parts[i, j]:.2f}"
            for i, j in largest
        ]
        lines.append(printable(f"cosine {parts.sum():.2f}, most of all from {', '.join(links)}"))
    return "\n".join(lines)
