"""An exploration as one web page that needs no network."""

import json
from pathlib import Path

from semattn.exploration.bubbles import HEIGHT, WIDTH
from semattn.exploration.contents import Contents, pieces


def page(contents: Contents) -> str:
    """The texts travel as JSON, and the page sets them as text, never as markup."""
    first_rows, copies = contents.first_rows().tolist(), contents.copies().tolist()

    def entry(i: int) -> list[object]:
        parts = [text for text, _ in pieces(contents.texts[i], contents.marks[i])]
        return [first_rows[i] + 2, copies[i], *parts]

    data = {
        "title": contents.title,
        "column": contents.column,
        "model": Path(contents.model).name,
        "blank": contents.rows.count(-1),
        "page": [WIDTH, HEIGHT],
        "topics": [
            {name: value for name, value in vars(topic).items() if name != "members"}
            | {"texts": [entry(i) for i in topic.members]}
            for topic in contents.topics
        ],
    }
    payload = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return template.replace("{{data}}", payload)
