"""La's Figures 2 to 4: texts with their words marked, as images, which GitHub leaves whole."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from semattn.show.sheet import PAGE, Sheet
from semattn.show.style import GREY, styled
from semattn.study.records import Json
from semattn.text.summaries import Attended

if TYPE_CHECKING:
    from semattn.comparison import Comparison

type Spans = list[tuple[str, int]]


def _spans(item: Json) -> Spans:
    return [(text, level) for text, level in item["spans"]]


def _key(sheet: Sheet) -> None:
    sheet.row([([("most weight", 2), ("     ", 0), ("second and third", 1)], 22, PAGE)])


@styled
def comparisons(found: Sequence["Comparison"], published: Sequence[float] = ()) -> Figure:
    sheet = Sheet()
    edge = PAGE - (100 if published else 50)
    scores = [("Ours" if published else "Score", edge + 8, edge + 50), ("Paper", edge + 58, PAGE)]
    sheet.row([("Sentences", 22, edge), *scores[: 2 if published else 1]], weight="bold")
    for n, comparison in enumerate(found):
        sheet.rule()
        values = [comparison.score, *published[n : n + 1]]
        numbers = [
            (f"{value:.2f}", *place[1:]) for value, place in zip(values, scores, strict=False)
        ]
        sheet.row([("s1", 0, 20), (comparison.left.spans(), 22, edge), *numbers])
        sheet.row([("s2", 0, 20), (comparison.right.spans(), 22, edge)])
    sheet.rule()
    _key(sheet)
    return sheet.finish()


@styled
def versions(views: Mapping[str, Sequence[Attended]]) -> Figure:
    """The same texts, marked in several ways."""
    sheet = Sheet()
    for title, texts in views.items():
        sheet.row([(title, 0, PAGE)], weight="bold")
        for seen in texts:
            sheet.row([(seen.spans(), 22, PAGE)])
        sheet.rule()
    _key(sheet)
    return sheet.finish()


@styled
def neighbours(reference: Json, nearest: Sequence[Json]) -> Figure:
    sheet, columns = Sheet(), [(0, 150), (158, PAGE - 42), (PAGE - 34, PAGE)]

    def row(*cells: str | Spans, **style: str) -> None:
        sheet.row([(c, *place) for c, place in zip(cells, columns, strict=False)], **style)

    row("Summary", "Reference", weight="bold")
    sheet.rule()
    row(", ".join(reference["summary"]), _spans(reference))
    sheet.y += 10
    row("Summary", "Nearest neighbours", "Score", weight="bold")
    sheet.rule()
    for item in nearest:
        row(", ".join(item["summary"]), _spans(item), f"{item['score']:.2f}")
    sheet.rule()
    _key(sheet)
    return sheet.finish()


@styled
def cluster_topic(topic: Sequence[tuple[str, int]], members: Sequence[Json]) -> Figure:
    sheet = Sheet()
    sheet.row([("Topic", 0, 90), ("Summary", 96, 226), ("Original", 232, PAGE)], weight="bold")
    sheet.rule()
    top = sheet.y
    for rank, (word, times) in enumerate(topic):
        level = 2 if rank == 0 else int(rank < 3)
        sheet.row([([(word, level), (f" {times}", 0)], 0, 90)])
    bottom, sheet.y = sheet.y, top
    for item in members:
        sheet.row([(", ".join(item["summary"]), 96, 226), (_spans(item), 232, PAGE)])
    sheet.y = max(sheet.y, bottom)
    sheet.rule()
    note = "Beside each topic word: how many of the cluster's summaries hold it."
    sheet.row([(note, 0, PAGE)], color=GREY)
    return sheet.finish()


@styled
def labelled(heading: str, texts: Sequence[tuple[str, Spans]], margin: float) -> Figure:
    """Marked texts, each beside its label. Of a long one, only the start is drawn."""
    sheet = Sheet()
    sheet.row([(heading, 0, margin - 8), ("Text", margin, PAGE)], weight="bold")
    for label, spans in texts:
        starts = accumulate((len(text) for text, _ in spans), initial=0)
        shown = [
            (t[: max(0, 400 - at)], level) for (t, level), at in zip(spans, starts, strict=False)
        ]
        cut = [(" […]", 0)] * (sum(len(text) for text, _ in spans) > 400)
        sheet.rule()
        sheet.row([(label, 0, margin - 8), (shown + cut, margin, PAGE)])
    sheet.rule()
    return sheet.finish()
