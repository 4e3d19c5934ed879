"""Every notebook's verdicts in one place. Each notebook writes its own, from its records."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from semattn.files import STUDY, write_text
from semattn.study.findings import Cell, Claim, Interval, Row, Table
from semattn.study.records import plain

FOLDER = Path("data", "verdicts")
_HEADLINE = re.compile(r"(?<=<!-- make figures writes this table -->\n).*?(?=<!-- end -->)", re.S)


class Verdicts(NamedTuple):
    notebook: str
    note: str  # The parameters that were changed, if any.
    claims: Sequence[Claim]


def write(out: Path, found: Verdicts) -> None:
    content = {"note": found.note, "claims": [plain(asdict(claim)) for claim in found.claims]}
    text = json.dumps(content, indent=1, ensure_ascii=False)
    write_text(out / FOLDER / f"{found.notebook}.json", f"{text}\n")


def read(out: str | Path) -> list[Verdicts]:
    """The verdicts of notebooks that were run into `out`, and the committed ones of the rest."""
    paths = {
        p.stem: p for root in (STUDY, Path(out).expanduser()) for p in root.glob(f"{FOLDER}/*.json")
    }
    found = []
    for notebook, path in sorted(paths.items()):
        content = json.loads(path.read_text(encoding="utf-8"))
        for claim in content["claims"]:
            interval = claim["ours"].pop("interval")
            claim["ours"] = Cell(**claim["ours"], interval=interval and Interval.of(interval))
        found.append(Verdicts(notebook, content["note"], [Claim(**c) for c in content["claims"]]))
    return found


def tally(found: Sequence[Verdicts]) -> str:
    counts = Counter(claim.verdict for each in found for claim in each.claims)
    return (
        f"Of the {counts.total()} claims that we test, {counts['holds']} hold, "
        f"{counts['does not hold']} do not, and {counts['unclear']} are unclear."
    )


def table(found: Sequence[Verdicts]) -> Table:
    rows: dict[str, Row] = {
        claim.statement: {
            "Figure": claim.ours,
            "Verdict": claim.verdict,
            "Notebook": each.notebook[:2],
        }
        for each in found
        for claim in each.claims
    }
    notes = [f"Notebook {each.notebook[:2]}: {each.note}" for each in found if each.note]
    return Table(" ".join(["The claims of both papers, and our verdicts.", *notes]), "Claim", rows)


def _markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def listed(found: Sequence[Verdicts], *numbers: str) -> str:
    """Some notebooks' claims as a Markdown table, with links."""
    rows = [
        [
            claim.statement,
            claim.ours.theirs,
            str(claim.ours),
            f"**{claim.verdict}**",
            f"[{each.notebook[:2]}]({each.notebook}.ipynb) {each.note}".strip(),
        ]
        for each in found
        if each.notebook[:2] in numbers
        for claim in each.claims
    ]
    return _markdown(["Claim", "Published", "Ours", "Verdict", "Notebook"], rows)


def headline(found: Sequence[Verdicts]) -> str:
    rows = [
        [f"[{c.headline}](notebooks/{each.notebook}.ipynb)", c.ours.theirs, str(c.ours)]
        for each in found
        for c in each.claims
        if c.headline
    ]
    return f"\n{_markdown(['Pearson correlation', 'Published', 'Ours'], rows)}\n{tally(found)}\n"


def with_headline(readme: str, found: Sequence[Verdicts]) -> str:
    return _HEADLINE.sub(lambda _: headline(found), readme)
