"""A breakdown as a chart: each topic's share of each group, with its interval."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from semattn.characters import printable
from semattn.estimates import Estimate
from semattn.show.plots import forest
from semattn.show.style import styled


@styled
def chart(breakdown: pd.DataFrame, top: int = 8) -> Figure:
    """The first topics. A few groups stand side by side, and many go down a panel for each."""
    table = breakdown[breakdown["topic"].isin(breakdown["topic"].unique()[:top])]
    names = ["mention_share", "mention_low", "mention_high"]
    cells: dict[str, dict[str, Estimate]] = {}
    for row in table.to_dict("records"):
        group = printable(f"{row['group']} (n = {row['total']:,})")
        share = Estimate(*(row[name] for name in names))
        cells.setdefault(printable(row["topic"]), {})[group] = share
    frame = pd.DataFrame(cells)
    views = {"": frame.T} if len(frame) <= 4 else dict(frame.iloc[:, :4].items())
    figure = forest(views, "Share of the group's texts")
    for axes in figure.axes:
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_xlim(0, 1.05 * np.max(table[names[2]].to_numpy(), initial=0.01))
    return figure
