"""La's Figures 2 to 4: texts with their words marked, as images, which GitHub leaves whole."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from matplotlib.figure import Figure

from semattn.show.canvas import Canvas
from semattn.show.style import GREY, PALE, is_narrow, styled
from semattn.text.summaries import Attended

type Spans = list[tuple[str, int]]
type Item = Mapping[str, Any]  # A text's "spans", its "summary", and perhaps its "score".


def _finish(canvas: Canvas) -> Figure:
    canvas.rule()
    canvas.row([([("most weight", 2), ("     ", 0), ("second and third", 1)], 0, canvas.page)])
    return canvas.finish()


@styled
def comparisons(found: Sequence[Any], published: Sequence[float] = ()) -> Figure:
    """Each pair that `Model.compare` has scored."""
    canvas = Canvas()
    em, page = canvas.em, canvas.page
    edge = page - em * (8.5 if published else 4.5)
    scores = [
        ("Ours" if published else "Score", edge + em, page),
        ("Paper", edge + 4.8 * em, page),
    ]
    canvas.row([("Sentences", 2 * em, edge), *scores[: 2 if published else 1]], weight="bold")
    for n, comparison in enumerate(found):
        canvas.rule()
        values = [comparison.score, *published[n : n + 1]]
        numbers = [(f"{v:.2f}", *place[1:]) for v, place in zip(values, scores, strict=False)]
        canvas.row([("s1", 0, 2 * em), (comparison.left.spans(), 2 * em, edge), *numbers])
        canvas.row([("s2", 0, 2 * em), (comparison.right.spans(), 2 * em, edge)])
    return _finish(canvas)


@styled
def versions(views: Mapping[str, Sequence[Attended]]) -> Figure:
    """The same texts, marked in several ways."""
    canvas = Canvas()
    for title, texts in views.items():
        canvas.row([(title, 0, canvas.page)], weight="bold")
        for seen in texts:
            canvas.row([(seen.spans(), 2 * canvas.em, canvas.page)])
    return _finish(canvas)


def _split(canvas: Canvas) -> float:
    """Where the column of summaries ends."""
    return min(0.3 * canvas.page, 14 * canvas.em)


def _summaries(canvas: Canvas, heading: str, items: Sequence[Item]) -> None:
    split, scored = _split(canvas), "score" in items[0]
    edge = canvas.page - 4 * canvas.em * scored
    columns = [(0, split), (split + canvas.em, edge), (edge + canvas.em / 2, canvas.page)]

    def row(*cells: str | Spans, **style: str) -> None:
        canvas.row([(c, *place) for c, place in zip(cells, columns, strict=False)], **style)

    row("Summary", heading, *["Score"] * scored, weight="bold")
    canvas.rule()
    for item in items:
        row(", ".join(item["summary"]), item["spans"], *[f"{item.get('score', 0):.2f}"] * scored)
        canvas.y += 0.3 * canvas.em * is_narrow()  # There, most rows take several lines.


@styled
def neighbours(reference: Item, nearest: Sequence[Item]) -> Figure:
    canvas = Canvas()
    _summaries(canvas, "Reference", [reference])
    canvas.y += canvas.em
    _summaries(canvas, "Nearest neighbours", nearest)
    return _finish(canvas)


@styled
def cluster_topic(
    topic: Sequence[tuple[str, int]], members: Sequence[Item], published: Sequence[str] = ()
) -> Figure:
    """A topic's words with their counts, under those of the paper's topic."""
    canvas = Canvas()
    split = _split(canvas)
    shared = {word for word, _ in topic} & {*published}

    def row(label: str, words: Mapping[str, str]) -> None:
        spans: list[tuple[str, int | str]] = []
        for word, count in words.items():
            spans += [(word, PALE if word in shared else 0), (f"{count}   ", 0)]
        canvas.write([(label, 0)], 0, split, weight="bold")
        canvas.row([(spans, split + canvas.em, canvas.page)])

    counts = {word: f"\N{NO-BREAK SPACE}({times})" for word, times in topic}
    note = "In brackets: how many summaries hold the word."
    if published:
        row("La's topic", dict.fromkeys(published, ""))
        note += " Shaded words are in both topics."
    row("Our topic" if published else "Topic", counts)
    canvas.row([(note, 0, canvas.page)], color=GREY)
    canvas.y += canvas.em
    _summaries(canvas, "Our most typical sentences" if published else "Typical sentences", members)
    return _finish(canvas)


@styled
def labelled(heading: str, texts: Sequence[tuple[str, Spans]], margin: float) -> Figure:
    """Marked texts, each beside its label. Of a long one, only the start is drawn."""
    canvas = Canvas()
    margin = min(margin, 0.35 * canvas.page)
    canvas.row([(heading, 0, margin - 8), ("Text", margin, canvas.page)], weight="bold")
    for label, spans in texts:
        starts = accumulate((len(text) for text, _ in spans), initial=0)
        shown = [
            (t[: max(0, 400 - at)], level) for (t, level), at in zip(spans, starts, strict=False)
        ]
        cut = [(" […]", 0)] * (sum(len(text) for text, _ in spans) > 400)
        canvas.rule()
        canvas.row([(label, 0, margin - 8), (shown + cut, margin, canvas.page)])
    canvas.rule()
    return canvas.finish()
