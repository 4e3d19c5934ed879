"""What `Model.compare` returns."""

from dataclasses import dataclass

import numpy as np

from semattn.show.terminal import marked
from semattn.text.summaries import Attended


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Two texts, their score, and their weights. It draws itself in a notebook."""

    score: float
    left: Attended
    right: Attended
    #: With a cosine head, [left words, right words]. These sum to the cosine.
    alignment: np.ndarray | None = None

    def __repr__(self) -> str:
        return comparison_text(self)

    def _repr_mimebundle_(self, **_: object) -> object:
        from semattn.show import highlights, outputs, style

        figure = highlights.comparisons([self])
        return outputs.picture(style.render(figure))._repr_mimebundle_()


def comparison_text(found: Comparison, colour: bool = False) -> str:
    lines = [marked(side.spans(), colour) for side in (found.left, found.right)]
    lines.append(f"similarity {found.score:.2f}   ([[most weight]], [next two])")
    return "\n".join(lines)
