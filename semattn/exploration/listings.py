"""An exploration's topics and hits, as text for a terminal."""

from collections.abc import Iterable

from semattn.characters import printable
from semattn.exploration.contents import Contents
from semattn.exploration.search import Hit
from semattn.show.terminal import marked


def topics_text(contents: Contents, most: int = 10) -> str:
    lines = [f"{topic.size:>7,}  {printable(topic.label)}" for topic in contents.topics[:most]]
    if len(contents.topics) > most:
        lines.append(f"{'':>7}  and {len(contents.topics) - most} more")
    return "\n".join([f"{'Texts':>7}  Topic", *lines])


def hits_text(hits: Iterable[Hit], colour: bool = False) -> str:
    """Rows are numbered as a spreadsheet numbers those of texts.csv."""
    lines = ["Score     Row  Text"]
    for hit in hits:
        copies = f"  (×{hit.copies})" if hit.copies > 1 else ""
        lines.append(f"{hit.score:5.2f} {hit.row + 2:>7}  {marked(hit.spans, colour)}{copies}")
    return "\n".join(lines)
