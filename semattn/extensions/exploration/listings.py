"""An exploration's topics and hits, as text for a terminal."""

from collections.abc import Iterable

from semattn.characters import marked, printable
from semattn.extensions.exploration.contents import Contents
from semattn.extensions.exploration.search import Hit


def topics_text(contents: Contents, most: int = 10) -> str:
    """The most mentioned topics, and the F1 of those that were learned."""
    mentions, total = contents.mentions(), max(contents.answered().sum(), 1)
    is_learned = bool(contents.examples)
    if is_learned:
        most = len(contents.topics)
    shown = [f"Cluster Mentions  Share {'  F1 ' if is_learned else ''} Topic"]
    for topic in sorted(contents.topics, key=lambda topic: -len(mentions[topic.number]))[:most]:
        count = len(mentions[topic.number])
        figures = f"{count:>8,} {count / total:>6.1%} "
        if is_learned:
            figures += "   - " if topic.f1 is None else f"{topic.f1:.2f} "
        shown.append(f"{topic.number:>7} {figures} {printable(topic.label)}")
    if len(contents.topics) > most:
        shown.append(f"{'':>23}  and {len(contents.topics) - most} more")
    rows = zip(contents.rows, contents.clusters, strict=True)
    apart = [contents.empty[i] for i, cluster in rows if i >= 0 and not cluster]
    counts = {"(fit no topic)": apart.count(False), "(empty answers)": apart.count(True)}
    shown += [f"{count:>16,} {'':>6}  {name}" for name, count in counts.items() if count]
    return "\n".join(shown)


def hits_text(hits: Iterable[Hit], colour: bool = False) -> str:
    """Rows are numbered as a spreadsheet numbers those of texts.csv."""
    lines = ["Score     Row  Text"]
    for hit in hits:
        copies = f"  (×{hit.copies})" if hit.copies > 1 else ""
        lines.append(f"{hit.score:5.2f} {hit.row + 2:>7}  {marked(hit.spans, colour)}{copies}")
    return "\n".join(lines)
