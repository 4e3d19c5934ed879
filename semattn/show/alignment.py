"""A cosine, drawn as the sum of what each pair of words adds to it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from semattn.show.style import GREY, INK, styled
from semattn.show.terminal import printable

MOST = 18  # Words to a side. Any more are drawn as one.


def folded(parts: np.ndarray, words: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Keep the rows that add most, and sum the others, so that the total stays the same."""
    labels = [printable(word if len(word) <= 20 else f"{word[:19]}…") for word in words]
    if len(words) <= MOST:
        return parts, labels
    order = np.argsort(-np.abs(parts).sum(axis=1), kind="stable")
    kept, rest = np.sort(order[: MOST - 1]), order[MOST - 1 :]
    rows = np.vstack([parts[kept], parts[rest].sum(axis=0)])
    return rows, [*(labels[i] for i in kept), f"({len(rest)} more)"]


@styled
def grid(parts: np.ndarray, left: Sequence[str], right: Sequence[str], score: float) -> Figure:
    parts, rows = folded(np.asarray(parts), left)
    parts, columns = folded(parts.T, right)
    parts = 100 * parts.T
    figure = Figure(figsize=(0.38 * len(columns), 0.3 * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1))
    reach = max(np.abs(parts[: MOST - 1, : MOST - 1]).max(), 1e-6)
    axes.imshow(parts, cmap="RdBu", vmin=-1.15 * reach, vmax=1.15 * reach, aspect="auto")
    for (i, j), value in np.ndenumerate(parts):
        if abs(value) >= max(0.1 * reach, 0.05):
            colour = "white" if abs(value) > 0.65 * reach else INK
            text = f"{value:.1f}".replace("-", "−")
            axes.text(j, i, text, ha="center", va="center", size=7.5, color=colour)
    axes.set_xticks(range(len(columns)), columns, rotation=40, ha="left", rotation_mode="anchor")
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelsize=9)
    axes.spines[:].set(visible=True, color=GREY, linewidth=0.5)
    axes.set_xlabel(
        f"Similarity {score:.2f}. The cells are hundredths,\n"
        f"and sum to the cosine, {parts.sum() / 100:.2f}.",
        loc="left",
    )
    return figure
