"""An exploration as one web page that needs no network."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from semattn.extensions.exploration import privacy
from semattn.extensions.exploration.answers import same_answers
from semattn.extensions.exploration.breakdown import SIGNIFICANT
from semattn.extensions.exploration.contents import Contents, pieces
from semattn.extensions.exploration.privacy import masked
from semattn.extensions.exploration.report.bubbles import HEIGHT, WIDTH
from semattn.extensions.exploration.sources import as_text


def _breakdowns(contents: Contents, table: pd.DataFrame) -> list[list[object]]:
    """Each column's name with its counts, of which it has none if they would show individuals."""
    columns = {as_text(name): table[name] for name in table.columns}
    wanted = ["cluster", "group", "mentions", "total", "mention_low", "mention_high", "p_adjusted"]
    found: list[list[object]] = []
    for name in contents.by:
        # An exploration may have been saved before such a column was refused.
        is_safe = not privacy.identifies(columns[name], contents.orders.get(name, ()))
        counts = privacy.pooled_breakdown(contents, columns[name]) if is_safe else None
        if counts is None:
            found.append([name, []])
        else:
            counts = counts.fillna({"cluster": 0}).round(4)[wanted]
            found.append([name, counts.to_dict("split")["data"]])
    return found


def page(contents: Contents, table: pd.DataFrame) -> str:
    """The texts travel as JSON, and the page sets them as text, never as markup. Of the other
    columns of the user's `table`, it holds only the counts of large enough groups."""
    # The rows that hold each text, if they have the same topics.
    rows: dict[int, dict[tuple[int, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (i, own) in enumerate(zip(contents.rows, contents.codes(), strict=True), 2):
        rows[i][*own].append(row)

    def entries(cluster: int, texts: list[int]) -> list[list[object]]:
        """Texts that are the same answer, with the same topics, come once with all their rows."""
        found: dict[object, list[Any]] = {}
        for i, answer in zip(
            texts, same_answers([contents.texts[i] for i in texts])[1], strict=True
        ):
            for own in (own for own in rows[i] if (*own, 0)[0] == cluster):
                parts = [text for text, _ in pieces(masked(contents.texts[i]), contents.marks[i])]
                entry = found.setdefault((answer, own), [rows[i][own][0], 0, own[1:], *parts])
                entry[1] += len(rows[i][own])
        return [*found.values()]

    topics = [
        {
            "number": topic.number,
            "label": masked(topic.label),
            "keywords": [masked(word) for word in topic.keywords],
            "circle": topic.circle,
            "f1": topic.f1,
            "texts": entries(topic.number, topic.members),
        }
        for topic in contents.topics
    ]
    apart = [i for i in rows if () in rows[i] and i >= 0]
    for number, label, empty in (0, "Fit no topic", False), (-1, "Empty answers", True):
        if own := [i for i in apart if contents.empty[i] == empty]:
            topics.append(
                {"number": number, "label": label, "keywords": [], "texts": entries(0, own)}
            )
    data = {
        "title": contents.title,
        "column": contents.column,
        "model": Path(contents.model).name,
        "draft": contents.examples is None,
        "answered": int(contents.answered().sum()),
        "blank": contents.rows.count(-1),
        "significant": SIGNIFICANT,
        "smallest": privacy.SMALLEST_GROUP,
        "page": [WIDTH, HEIGHT],
        "topics": topics,
        "merged": {number: into for number, into in contents.merged.items() if into},
        "breakdowns": _breakdowns(contents, table),
    }
    payload = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return template.replace("{{data}}", payload)
