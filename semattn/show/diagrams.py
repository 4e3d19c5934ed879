"""The two architectures, drawn from their configs."""

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from semattn.models.config import La, Zhuang
from semattn.show.style import BLUE, GREEN, GREY, INK, ORANGE, page, styled

type Stage = tuple[str, str, str]  # A name, a formula and a colour.
HEIGHT = 0.68


def _box(axes: Axes, x: float, y: float, width: float, stage: Stage) -> None:
    name, formula, colour = stage
    corner, fill = (x - width / 2, y - HEIGHT / 2), to_rgba(colour, 0.12)
    style = "round,pad=0,rounding_size=0.08"
    axes.add_patch(FancyBboxPatch(corner, width, HEIGHT, boxstyle=style, fc=fill, ec=colour))
    axes.text(x, y + 0.15, name, ha="center", va="center", weight="bold")
    axes.text(x, y - 0.15, formula, ha="center", va="center", parse_math=True)


def _arrow(axes: Axes, x: float, start: float, end: float) -> None:
    arrow = {"arrowstyle": "-|>", "color": INK, "lw": 0.9, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", (x, end - HEIGHT / 2), (x, start + HEIGHT / 2), arrowprops=arrow)


def _siamese(tower: list[Stage], head: list[Stage], middle: Stage | None = None) -> Figure:
    """Two towers with the same weights, under one head. `middle` feeds the head directly."""
    rows = len(tower) + len(head)
    wide, em = page()  # The formulas cannot wrap, so the type must fit their boxes.
    em = min(em, wide / 60)
    figure = Figure(figsize=(wide / 72, 5.2 * em * rows / 72))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, 10), ylim=(-0.45, rows - 0.55))
    axes.axis("off")
    width, centres = (3.5, (1.8, 8.2)) if middle else (4.2, (2.15, 7.85))
    for side, x in zip(("Left", "Right"), centres, strict=True):
        for y, (name, formula, colour) in enumerate(tower):
            _box(axes, x, y, width, (name if y else f"{side} {name}", formula, colour))
            _arrow(axes, x, y, y + 1)
    if middle:
        _box(axes, 5, len(tower) - 1, 2.5, middle)
        _arrow(axes, 5, len(tower) - 1, len(tower))
        bend = {"arrowstyle": "-", "color": INK, "lw": 0.9, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (centres[0] + width / 2, 0), (centres[1] - width / 2, 0), arrowprops=bend)
        _arrow(axes, 5, -HEIGHT / 2, len(tower) - 1)
    else:
        for y in range(1, len(tower)):
            axes.plot([centres[0] + width / 2, centres[1] - width / 2], [y, y], ":", color=GREY)
            axes.text(5, y + 0.08, "shared", ha="center", color=GREY)
    for y, stage in enumerate(head, len(tower)):
        _box(axes, 5, y, 7.4, stage)
        if y < rows - 1:
            _arrow(axes, 5, y, y + 1)
    for text in axes.texts:
        text.set_fontsize(em)
    return figure


@styled
def la_architecture(c: La) -> Figure:
    tower = [
        ("sentence", "$n$ words, their dependency tree, frozen GloVe", GREY),
        ("Child-sum Tree-LSTM", rf"a state for each word: $H$ is $n \times {c.memory}$", BLUE),
        (
            "Self-attention",
            rf"$A = \mathrm{{softmax}}(W_{{s2}} \tanh(W_{{s1}} H^T))$ is ${c.hops} \times n$",
            ORANGE,
        ),
        (
            "Pooling and batched dot",
            rf"$F = \mathrm{{relu}}(A H W_f)$ is ${c.hops} \times {c.sentence_size}$",
            BLUE,
        ),
        ("Squash", rf"$k = F^T w_s + b_s$ has ${c.sentence_size}$ entries", BLUE),
    ]
    head = [
        ("Pair vector", r"$\Phi = [\,|k_l - k_r|,\ k_l \odot k_r,\ (k_l + k_r)/2\,]$", GREEN),
        ("Two hidden layers", f"{c.hidden} leaky ReLUs, then {c.second_hidden} sigmoids", GREEN),
        (
            "Score",
            r"a softmax $p$ over the classes 1 to 5, and its mean $\hat{y} = \Sigma_i\, i\, p_i$",
            GREEN,
        ),
    ]
    return _siamese(tower, head)


@styled
def zhuang_architecture(c: Zhuang) -> Figure:
    tower = [
        ("sentence", r"words $w_1, \ldots, w_n$", GREY),
        ("Embeddings", f"trainable, with {c.dimensions} dimensions", BLUE),
        ("Bidirectional GRU", rf"$x_j = [x_j^F; x_j^B]$ has ${2 * c.memory}$ entries", BLUE),
        (
            "Attention pooling",
            r"$u = \Sigma_j\, a_j x_j,\ \ a_j \propto \exp(r^T \tanh(W x_j))$",
            ORANGE,
        ),
    ]
    head = [
        ("Hidden layer", rf"$h = \tanh(U\,[u^1; u^2; m])$ has ${c.hidden}$ entries", GREEN),
        (
            "Score",
            r"$p = \mathrm{softmax}(V h)$ over the classes 0 to 5, and $y = \Sigma_i\, i\, p_i$",
            GREEN,
        ),
    ]
    return _siamese(tower, head, ("Pair-feature adapter", "surface features $m$", GREEN))
