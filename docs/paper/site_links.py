"""Finds the faults of a built site: links that lead nowhere or to a page's source, whatever it
would load from the web, and images with no alternative text."""

from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

#: A browser shows these as plain text, or saves them. Quarto copies one that it did not render.
SOURCES = ".md", ".qmd", ".ipynb"


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str] = {""}
        self.links: list[tuple[str, str]] = []
        self.images_without_alt = 0
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img" and not dict(attrs).get("alt"):
            self.images_without_alt += 1
        for name, value in attrs:
            if name == "id" and value:
                self.anchors.add(value)
            if name in ("href", "src") and value:
                self.links.append((tag, value))


def faults(site: Path) -> Iterator[str]:
    pages = {path.resolve(): Page(path) for path in sorted(site.rglob("*.html"))}
    for path, page in pages.items():
        name = path.relative_to(site.resolve())
        if page.images_without_alt:
            yield f"{name} has an image with no alternative text"
        for tag, link in page.links:
            url = urlsplit(link)
            if url.netloc and tag != "a":
                yield f"{name} loads {link} from the web"
            if url.scheme or url.netloc:
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            target = target / "index.html" if target.is_dir() else target
            if target.suffix in SOURCES:
                yield f"{name} links to {link}, which is not a page of the site"
            elif not target.is_file():
                yield f"{name} links to {link}, which does not exist"
            elif target in pages and unquote(url.fragment) not in pages[target].anchors:
                yield f"{name} links to {link}, which has no such heading"
