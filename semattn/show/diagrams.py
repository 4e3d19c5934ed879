"""The two architectures, drawn from their configs."""

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from semattn.models.config import La, Zhuang
from semattn.show.style import BLUE, GREEN, GREY, INK, ORANGE, SMALLEST, page, styled

type Stage = tuple[str, str, str]  # A name, a formula and a colour.
HEIGHT = 0.68
#: The widths that the formulas need, in ems.
ONE_TOWER, TWO_TOWERS = 27.5, 54
#: A subscript is 0.7 of its formula's size.
FORMULA_TYPE = round(SMALLEST / 0.7, 1)


def _frame(axes: Axes, x: float, y: float, width: float, colour: str) -> None:
    corner, style = (x - width / 2, y - HEIGHT / 2), "round,pad=0,rounding_size=0.08"
    red, green, blue = (0.88 + 0.12 * part for part in to_rgb(colour))
    box = FancyBboxPatch(corner, width, HEIGHT, boxstyle=style, fc=(red, green, blue), ec=colour)
    axes.add_patch(box)


def _box(axes: Axes, x: float, y: float, width: float, stage: Stage) -> None:
    name, formula, colour = stage
    _frame(axes, x, y, width, colour)
    axes.text(x, y + 0.17, name, ha="center", va="center", weight="bold")
    axes.text(x, y - 0.15, formula, ha="center", va="center", parse_math=True)


def _arrow(axes: Axes, x: float, start: float, end: float) -> None:
    arrow = {"arrowstyle": "-|>", "color": INK, "lw": 0.9, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", (x, end - HEIGHT / 2), (x, start + HEIGHT / 2), arrowprops=arrow)


def _line(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    line = {"arrowstyle": "-", "color": INK, "lw": 0.9, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", start, end, arrowprops=line)


def _two_towers(axes: Axes, tower: list[Stage], middle: Stage | None) -> None:
    width, (left, right) = (3.5, (1.8, 8.2)) if middle else (4.2, (2.15, 7.85))
    for side, x in {"Left": left, "Right": right}.items():
        for y, (name, formula, colour) in enumerate(tower):
            _box(axes, x, y, width, (name if y else f"{side} {name}", formula, colour))
            _arrow(axes, x, y, y + 1)
    if middle:
        _box(axes, 5, len(tower) - 1, 2.5, middle)
        _arrow(axes, 5, len(tower) - 1, len(tower))
        _line(axes, (left + width / 2, 0), (right - width / 2, 0))
        _arrow(axes, 5, -HEIGHT / 2, len(tower) - 1)
    else:
        for y in range(1, len(tower)):
            axes.plot([left + width / 2, right - width / 2], [y, y], ":", color=GREY)
            axes.text(5, y + 0.08, "shared", ha="center", color=GREY)


def _one_tower(axes: Axes, tower: list[Stage], middle: Stage | None) -> None:
    """The second tower is drawn behind the first."""
    x, width = (3.55, 7) if middle else (4.9, 9)
    for y, (name, formula, colour) in enumerate(tower):
        _frame(axes, x + 0.15, y + 0.06, width, colour)
        _box(axes, x, y, width, (name if y else f"Left and right {name}s", formula, colour))
        _arrow(axes, x, y, y + 1)
    if middle:
        _box(axes, 8.7, len(tower) - 1, 2.5, middle)
        _arrow(axes, 8.7, len(tower) - 1, len(tower))
        _line(axes, (x + width / 2 + 0.15, 0), (8.7, 0))
        _arrow(axes, 8.7, -HEIGHT / 2, len(tower) - 1)
    axes.text(5, -0.65, "The two sentences' layers share their weights.", ha="center", color=GREY)


def _siamese(tower: list[Stage], head: list[Stage], middle: Stage | None = None) -> Figure:
    """Two towers with the same weights, under one head. `middle` feeds the head directly.

    The formulas cannot wrap, so the towers stand side by side only on a page that has the room.
    """
    rows, (wide, em) = len(tower) + len(head), page()
    em = max(min(em, wide / ONE_TOWER), FORMULA_TYPE)
    has_room = wide >= TWO_TOWERS * em
    inches = wide / 72 if has_room else ONE_TOWER * em / 72
    figure = Figure(figsize=(inches, (5.1 if has_room else 4.5) * em * rows / 72))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, 10), ylim=(-0.45, rows - 0.55))
    axes.axis("off")
    (_two_towers if has_room else _one_tower)(axes, tower, middle)
    for y, stage in enumerate(head, len(tower)):
        _box(axes, 5, y, 7.4 if has_room else 9.9, stage)
        if y < rows - 1:
            _arrow(axes, 5, y, y + 1)
    for text in axes.texts:
        text.set_fontsize(em)
    return figure


@styled
def la_architecture(c: La) -> Figure:
    tower = [
        ("sentence", "$n$ frozen GloVe vectors, and their tree", GREY),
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
            r"a softmax $p$ over 1 to 5, and its mean $\hat{y} = \Sigma_i\, i\, p_i$",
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
            r"$p = \mathrm{softmax}(V h)$ over 0 to 5, and $y = \Sigma_i\, i\, p_i$",
            GREEN,
        ),
    ]
    return _siamese(tower, head, ("Features", "vector $m$", GREEN))
