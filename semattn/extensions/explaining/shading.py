"""Text that is shaded for or against a match, in HTML and in a terminal.

A strength runs from −1 to 1, and is None for text that the model never read. Okabe and Ito's sky
blue and orange stay apart under the common kinds of colour blindness, and black text can be read on
both.
"""

import math
import re
from collections.abc import Iterable, Sequence
from html import escape

from semattn.characters import printable

type Spans = Sequence[tuple[str, float | None]]
FOR, AGAINST, UNREAD = (86, 180, 233), (230, 159, 0), (217, 217, 217)
MEANINGS = "counts for the match", "counts against it"
LINE_BREAK = re.compile(r"\r\n|[\n\r\N{LINE SEPARATOR}\N{PARAGRAPH SEPARATOR}]")


def key(has_unread: bool, meanings: Sequence[str] = MEANINGS) -> Spans:
    spans: Spans = [(meanings[0], 1.0), ("   ", 0.0), (meanings[1], -1.0)]
    return [*spans, *[("   ", 0.0), ("not read by the model", None)] * has_unread]


def rgb(strength: float | None) -> Sequence[int]:
    if strength is None:
        return UNREAD
    full = FOR if strength > 0 else AGAINST
    return [round(255 + (channel - 255) * abs(strength)) for channel in full]


def colour(strength: float | None) -> str:
    return f"#{bytes(rgb(strength)).hex()}"


def number(value: float, scale: float) -> str:
    """With the decimals that give `scale` three digits."""
    return f"{value:+.{max(0, 2 - math.floor(math.log10(scale or 1)))}f}"


def laid_out(text: str) -> str:
    """Safe to print, with its line breaks kept."""
    return "\n".join(map(printable, LINE_BREAK.split(text)))


def terminal(spans: Spans) -> str:
    shade = "\033[38;2;0;0;0;48;2;{};{};{}m{}\033[0m"
    return "".join(
        "\n".join(shade.format(*rgb(strength), line) for line in laid_out(text).split("\n"))
        for text, strength in spans
    )


def html(spans: Spans, scale: float = 0.0) -> str:
    """A paragraph. Pointing at a part shows its value, which is its strength times `scale`."""
    parts = []
    for text, strength in spans:
        look, title = f"background: {colour(strength)}", ""
        if strength is None:
            look, title = f"{look}; color: #555; font-style: italic", ' title="unread"'
        elif strength * scale:
            title = f' title="{number(strength * scale, scale)}"'
        parts.append(f'<span style="{look}"{title}>{escape(laid_out(text))}</span>')
    return f'<p dir="auto" style="white-space: pre-wrap">{"".join(parts)}</p>'


def html_heading(text: str) -> str:
    return f"<p><b>{escape(text)}</b></p>"


def html_notes(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f'<ul style="font-size: smaller">{items}</ul>'


def html_box(blocks: Iterable[str], scale: float, colours: Spans) -> str:
    """Black on white in any theme. The classes keep a notebook from reading $ as mathematics."""
    look = "color: #000; background: #fff; padding: 0.2em 1em; max-width: 50em; line-height: 1.7"
    start = f'<div class="tex2jax_ignore mathjax_ignore" style="{look}; overflow-wrap: anywhere">'
    darkest = f"   darkest: ±{number(scale, scale)[1:]}", 0.0
    return f"{start}{html([*colours, darkest])}{''.join(blocks)}</div>"


def html_page(body: str) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    start = f"<!doctype html>\n{head}<title>Why two texts match</title>"
    return f'{start}\n<body style="font-family: sans-serif">{body}</body>\n'
