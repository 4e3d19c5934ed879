"""Texts that are shaded for or against a match, as an image."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from matplotlib.figure import Figure

from semattn.extensions.explaining import shading
from semattn.show.canvas import Canvas
from semattn.show.style import GREY, is_narrow, styled


def _note(darkest: float) -> str:
    return f"darkest: {shading.number(darkest, darkest)[1:]}"


@styled
def shaded(
    groups: Mapping[str, Sequence[tuple[shading.Spans, float]]],
    meanings: Sequence[str] = shading.MEANINGS,
) -> Figure:
    """The key, and then under each heading shaded texts with the value of their darkest colour."""
    canvas = Canvas()

    def coloured(spans: shading.Spans) -> list[list[tuple[str, int | str]]]:
        """A list of spans for each line of the text."""
        starts = accumulate((len(text) for text, _ in spans), initial=0)
        shown = [span for span, at in zip(spans, starts, strict=False) if at < 2000]
        lines: list[list[tuple[str, int | str]]] = [[]]
        for text, strength in shown + [(" […]", 0.0)] * (len(shown) < len(spans)):
            look = 0 if strength == 0 else shading.colour(strength)
            first, *rest = shading.LINE_BREAK.split(text)
            lines[-1].append((first, look))
            lines += [[(line, look)] for line in rest]
        return lines

    every = [text for texts in groups.values() for text in texts]
    has_one_scale = len({darkest for _, darkest in every}) == 1
    has_margin = not has_one_scale and not is_narrow()
    edge = canvas.page - 8 * canvas.em * has_margin
    has_unread = any(strength is None for spans, _ in every for _, strength in spans)
    scale = f"   {_note(every[0][1])}" * has_one_scale, 0.0
    canvas.row([(coloured([*shading.key(has_unread, meanings), scale])[0], 0, canvas.page)])
    for heading, texts in groups.items():
        canvas.rule()
        canvas.row([(heading, 0, canvas.page)], weight="bold")
        for spans, darkest in texts:
            note = _note(darkest)
            if has_margin:
                canvas.write([(note, 0)], edge + canvas.em, canvas.page, color=GREY)
            for line in coloured(spans):
                canvas.row([(line, 0, edge)])
            if not has_one_scale and not has_margin:
                canvas.row([(note, 0, edge)], color=GREY)
            canvas.y += canvas.em / 2
    return canvas.finish()
