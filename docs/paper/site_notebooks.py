"""A committed notebook as the site shows it: code that folds, and figures with text captions."""

from collections.abc import Callable
from html import escape
from itertools import pairwise
from typing import Any

type Json = dict[str, Any]

#: The package gives an output this metadata if it is the caption of the picture before it,
CAPTION = {"semattn": "caption"}
#: and this if it is the sentence on where a notebook's numbers come from.
PROVENANCE = {"semattn": "provenance"}
OPEN_FOLD = '<details open class="code-fold"><summary>Code from the package</summary>'


def raw(html: str) -> str:
    return f"\n```{{=html}}\n{html}\n```\n"


def figure(source: str, alt: str, caption: str, width: int | None = None) -> str:
    size = f' width="{width}"' if width else ""
    under = f'<figcaption class="figure-caption">{escape(caption)}</figcaption>' if caption else ""
    return f'<figure><img src="{source}" alt="{escape(alt)}"{size}>{under}</figure>'


def form(output: Json, kind: str) -> str:
    """One form of an output. A notebook may store it as a string, or as a list of lines."""
    return "".join(output.get("data", {}).get(kind, ""))


def as_markdown(output: Json, following: Json, staged: Callable[[str], str]) -> str:
    """HTML becomes a raw block, or Quarto would load jQuery from the web for it."""
    if html := form(output, "text/html"):
        return raw(html)
    if png := form(output, "image/png"):
        about = output["metadata"].get("image/png", {})
        alt = about.get("alt") or form(output, "text/plain")
        caption = form(following, "text/plain") if following.get("metadata") == CAPTION else ""
        return raw(figure(f"data:image/png;base64,{png.strip()}", alt, caption, about.get("width")))
    if output.get("metadata") == PROVENANCE:
        return raw(f"<p><em>{escape(form(output, 'text/plain'))}</em></p>")
    markdown = form(output, "text/markdown")
    if form(output, "text/plain") == "<source>":
        return f"{raw(OPEN_FOLD)}\n{markdown}\n{raw('</details>')}"
    return staged(markdown)


def shown(outputs: list[Json], staged: Callable[[str], str]) -> list[Json]:
    kept = []
    for output, following in pairwise([*outputs, {}]):
        if output.get("metadata") == CAPTION:
            continue
        if markdown := as_markdown(output, following, staged):
            output = output | {"data": {"text/markdown": [markdown]}, "metadata": {}}
        kept.append(output)
    return kept


def for_quarto(notebook: Json, staged: Callable[[str], str], show_code: bool) -> Json:
    """`staged` rewrites the links of a piece of Markdown."""
    cells = []
    for cell in notebook["cells"]:
        tags = cell["metadata"].get("tags", ())
        if "install" in tags:
            continue
        if cell["cell_type"] == "code":
            options: Json = {"echo": show_code, "code-fold": "show"}
            if "claims" in tags:
                options |= {"code-fold": True, "code-summary": "Code of the claims"}
            cells.append(cell | {"metadata": options, "outputs": shown(cell["outputs"], staged)})
        else:
            lines = staged("".join(cell["source"])).splitlines(keepends=True)
            cells.append(cell | {"source": lines})
    return notebook | {"cells": cells}
