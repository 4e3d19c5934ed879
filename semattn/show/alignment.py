"""A cosine, drawn as the sum of what each pair of words adds to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from semattn.characters import printable
from semattn.show.style import GREY, INK, page, styled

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
    """Beside each word is its share of the cosine. Every state has read its whole text, so most of
    a cell follows from those shares. The cells show the rest, which is what ties two words."""
    parts, rows = folded(np.asarray(parts), left)
    parts, columns = folded(parts.T, right)
    parts, em = 100 * parts.T, page()[1] / 72
    down, across = parts.sum(axis=1), parts.sum(axis=0)
    ties = parts - parts.mean(axis=0) - parts.mean(axis=1, keepdims=True) + parts.mean()
    figure = Figure(figsize=(2.6 * em * len(columns), 1.6 * em * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1))
    reach = max(np.abs(ties[: MOST - 1, : MOST - 1]).max(), 1e-6)
    axes.imshow(ties, cmap="RdBu", vmin=-1.15 * reach, vmax=1.15 * reach, aspect="auto")
    for (i, j), value in np.ndenumerate(ties):
        if value >= max(0.3 * reach, 0.05):
            colour = "white" if value > 0.65 * reach else INK
            axes.text(j, i, f"+{value:.1f}", ha="center", va="center", size="small", color=colour)

    def named(words: list[str], shares: np.ndarray) -> list[str]:
        return [f"{w}  {f'{s:.0f}'.replace('-', '−')}" for w, s in zip(words, shares, strict=True)]

    slant: dict[str, Any] = {"rotation": 45, "ha": "left", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(columns)), named(columns, across), **slant)
    axes.set_yticks(range(len(rows)), named(rows, down))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set(visible=True, color=GREY, linewidth=0.5)
    axes.set_xlabel(
        f"Similarity {score:.2f}. Each side's shares are hundredths,\n"
        f"and sum to the cosine, {parts.sum() / 100:.2f}. A cell is what two\n"
        "words add together, beyond their own shares.",
        size="small",
    )
    return figure
