"""A cosine, drawn as the sum of what each pair of words adds to it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from semattn.characters import is_right_to_left, printable
from semattn.show.canvas import width as text_width
from semattn.show.plot_data import declare
from semattn.show.style import GREY, is_narrow, page, styled

MOST = 18  # Words to a side. Any more are drawn as one.


def _kept(parts: np.ndarray) -> np.ndarray:
    """The rows that add most, in reading order."""
    order = np.argsort(-np.abs(parts).sum(axis=1), kind="stable")
    return np.sort(order if len(order) <= MOST else order[: MOST - 1])


def folded(parts: np.ndarray, words: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Keep the rows that add most, and sum the others, so that the total stays the same."""
    kept = _kept(parts)
    labels = [printable(words[i] if len(words[i]) <= 20 else f"{words[i][:19]}…") for i in kept]
    if not len(rest := np.delete(parts, kept, axis=0)):
        return parts, labels
    return np.vstack([parts[kept], rest.sum(axis=0)]), [*labels, f"({len(rest)} more)"]


def _share_bars(figure: Figure, shares: np.ndarray, words: list[str], is_left: bool) -> Axes:
    """Each word's share of the cosine, to the right of its row or above its column."""
    heat_map, room = figure.axes[0], 6 * page()[1] / 72
    width, height = figure.get_size_inches()
    if is_left:
        axes = figure.add_axes((1 + 0.25 * room / width, 0, room / width, 1), sharey=heat_map)
        bars = axes.barh(range(len(words)), shares, color=GREY)
        axes.set_xlabel("Word's share\nof the cosine")
        axes.tick_params(left=False, labelleft=False)
    else:
        axes = figure.add_axes(
            (0, 1 + 0.1 * room / height, 1, 0.6 * room / height), sharex=heat_map
        )
        bars = axes.bar(range(len(words)), shares, color=GREY)
        axes.set_ylabel("Word's share\nof the cosine")
        axes.tick_params(bottom=False, labelbottom=False)
    axes.locator_params("x" if is_left else "y", nbins=2)
    for bar, share, word in zip(bars, shares, words, strict=True):
        declare(bar, "Share of the cosine", [(share, word) if is_left else (word, share)])
    return axes


@styled
def grid(parts: np.ndarray, left: Sequence[str], right: Sequence[str], score: float) -> Figure:
    """Bars give each word's share of the cosine. Every state depends on its whole text, so most
    of a cell follows from those shares. The cells show the rest, which is what links two words."""
    parts, em = np.asarray(parts), page()[1] / 72
    (by_row, rows), (by_column, columns) = folded(parts, left), folded(parts.T, right)
    # Centred over all the words, since a row that sums many of them would distort the means.
    centred = parts - parts.mean(axis=0) - parts.mean(axis=1, keepdims=True) + parts.mean()
    links = centred[np.ix_(_kept(parts), _kept(parts.T))]
    # Across the page, the words and the bars take 9 ems beside the longest word.
    room = (page()[0] - max(map(text_width, rows))) / 72 - 9 * em
    width = np.clip(room, 1.6 * em * len(columns), 2.6 * em * max(len(columns), 4))
    height = 1.8 * em * max(len(rows), 6)
    figure = Figure(figsize=(width, height))
    axes, reach = figure.add_axes((0, 0, 1, 1)), max(np.abs(links).max(), 1e-8)
    image = axes.imshow(links, cmap="RdBu", vmin=-1.15 * reach, vmax=1.15 * reach, aspect="auto")
    _share_bars(figure, by_row.sum(axis=1), rows, is_left=True)
    above = _share_bars(figure, by_column.sum(axis=1), columns, is_left=False)
    above.set_title(f"Similarity {score:.2f}, cosine {parts.sum():.2f}")
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.xaxis.set_inverted(bool(is_right_to_left("".join(right))))
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color=GREY, linewidth=0.5)
    label = "What two words add to the\ncosine beyond their shares"
    if is_narrow():
        under = 0.71 * max(map(text_width, columns)) / 72 + 3 * em  # Clear of the slanted words.
        scale = axes.inset_axes((0, -under / height, 1, 0.8 * em / height))
        figure.colorbar(image, scale, label=label, location="bottom", ticks=MaxNLocator(3))
    else:
        scale = axes.inset_axes((1 + 9.5 * em / width, 0, em / width, 1))
        figure.colorbar(image, scale, label=label)
    return figure
