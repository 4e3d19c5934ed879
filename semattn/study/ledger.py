"""Claims, the one rule that judges them, and the ledger that gathers every notebook's."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from semattn.errors import SemattnError
from semattn.estimates import Estimate
from semattn.files import STUDY, write_text
from semattn.show import tables
from semattn.study.records import Json, plain

FOLDER = Path("data", "claims")
COLUMNS = "paper", "where", "claim", "published", "ours", "low", "high", "verdict"
LEAST_SEEDS = 3
_HEADLINE = re.compile(r"(?<=<!-- make figures writes this table -->\n).*?(?=<!-- end -->)", re.S)


def direction(ours: Estimate) -> str:
    """Of a claim that a value is above 0."""
    return "holds" if ours.low > 0 else "fails" if ours.high <= 0 else "unclear"


def size(ours: Estimate, published: float, margin: float) -> str:
    gap, low, high = (round(end - published, 12) for end in (ours.value, ours.low, ours.high))
    if abs(gap) <= margin and -2 * margin <= low and high <= 2 * margin:
        return "matches"
    if gap > margin and low > 0:
        return "exceeds"
    return "falls short" if gap < -margin and high < 0 else "unclear"


@dataclass(frozen=True)
class Claim:
    """A paper's claim, made at `where`. With no `where`, it is a question of our own."""

    text: str
    ours: Estimate
    where: str = ""
    #: "as written", "as released" or "ours".
    reading: str = "ours"
    #: With these two, its size is judged.
    published: float | None = None
    margin: float | None = None
    #: Whether it says that the value is above 0. Then its direction is judged.
    positive: bool = True
    #: What we measure under other choices that the paper leaves open.
    choices: Mapping[str, Estimate] = field(default_factory=dict)
    digits: int = 4
    #: Its name in the README's table, if it belongs there.
    headline: str = ""

    def __post_init__(self) -> None:
        sized = self.margin is not None
        if (self.published is not None) != sized or not (self.positive or sized):
            raise SemattnError(f"To judge a size takes a published value and a margin: {self.text}")

    def _judge(self, ours: Estimate) -> dict[str, str]:
        if not all(map(math.isfinite, (ours.value, ours.low, ours.high))):
            too_few = ours.seeds == 1 and math.isfinite(ours.value)
            return {"none": "too few seeds" if too_few else "undefined"}
        if ours.seeds is not None and ours.seeds < LEAST_SEEDS:
            return {"none": "too few seeds"}
        found = {"direction": direction(ours)} if self.positive else {}
        if self.published is not None and self.margin is not None:
            found["size"] = size(ours, self.published, self.margin)
        return found

    def verdict(self, limited: bool = False) -> str:
        found = {"none": "a trial on part of the data"} if limited else self._judge(self.ours)
        if "none" in found:
            return f"no verdict: {found['none']}"
        parts = [f"{k} {v}" for k, v in found.items()] if len(found) > 1 else [*found.values()]
        others = {choice: self._judge(other) for choice, other in self.choices.items()}
        hinges = [name for name, other in others.items() if other != found and "none" not in other]
        return "; ".join(parts + [f"hinges on {' and on '.join(hinges)}"] * bool(hinges))

    def row(self, paper: str, limited: bool) -> Json:
        return {
            "paper": paper if self.where else "",
            "where": self.where,
            "claim": self.text,
            "reading": self.reading,
            "published": self.published,
            "margin": self.margin,
            "ours": self.ours.value,
            "low": self.ours.low,
            "high": self.ours.high,
            "verdict": self.verdict(limited),
            "digits": self.digits,
            "headline": self.headline,
        }


def write(out: Path, notebook: str, note: str, rows: Sequence[Json]) -> None:
    """Figures keep the digits that are shown, so that every processor writes the same file."""
    kept = [
        row | {end: round(row[end], row["digits"]) + 0.0 for end in ("ours", "low", "high")}
        for row in rows
    ]
    text = json.dumps({"note": note, "claims": plain(kept)}, indent=1, ensure_ascii=False)
    write_text(out / FOLDER / f"{notebook}.json", f"{text}\n")


def read(out: str | Path) -> pd.DataFrame:
    """The claims of notebooks that were run into `out`, and the committed ones of the rest."""
    roots = STUDY, Path(out).expanduser()
    paths = {path.stem: path for root in roots for path in root.glob(f"{FOLDER}/*.json")}
    files = {name: json.loads(paths[name].read_text(encoding="utf-8")) for name in sorted(paths)}
    rows = pd.DataFrame(
        row | {"notebook": name, "note": file["note"]}
        for name, file in files.items()
        for row in file["claims"]
    )
    return rows.astype(dict.fromkeys(["published", "margin", "ours", "low", "high"], float))


def _stated(row: Json) -> str:
    margin = f"; margin {row['margin']:g}" if pd.notna(row["margin"]) else ""
    return f"{row['claim']} ({row['reading']}{margin}) {row.get('note') or ''}".strip()


def _figures(row: Json) -> tuple[str, str]:
    spec, published = f",.{row['digits']}f", row["published"]
    ours = format(Estimate.of([row["ours"], row["low"], row["high"]]), spec)
    return format(Estimate.exact(published), spec) if pd.notna(published) else "", ours


def table(rows: pd.DataFrame) -> pd.DataFrame:
    """Claims as they are printed, under the name of their paper."""
    lines = [
        [
            row["paper"] or "Our own questions",
            _stated(row),
            row["where"],
            *_figures(row),
            row["verdict"],
        ]
        for row in rows.to_dict("records")
    ]
    found = pd.DataFrame(lines, columns=["", "Claim", "Where", "Published", "Ours", "Verdict"])
    found = found.set_index(["", "Claim"])
    return found.loc[:, (found != "").any()]


def as_csv(rows: pd.DataFrame) -> str:
    stated = rows.assign(claim=[_stated(row) for row in rows.to_dict("records")])
    return tables.as_csv(COLUMNS, stated[list(COLUMNS)].to_numpy().tolist())


def tally(rows: pd.DataFrame) -> str:
    verdicts = rows[rows.paper != ""].verdict

    def count(pattern: str) -> int:
        return int(verdicts.str.contains(pattern).sum())

    sized = "matches|exceeds|falls short"
    return (
        f"We test {len(verdicts)} claims of the two papers. In direction, {count('holds')} hold "
        f"and {count('fails')} fail. In size, ours matches the published figure in "
        f"{count('matches')}, exceeds it in {count('exceeds')} and falls short in "
        f"{count('falls short')}. "
        f"{len(verdicts) - count(f'holds|fails|{sized}|no verdict')} are unclear in every respect, "
        f"and {count('no verdict')} get no verdict. "
        f"{count('hinges')} verdicts hinge on a choice that the paper leaves open."
    )


def with_headline(readme: str, rows: pd.DataFrame) -> str:
    lines = [["", "Reading", "Published", "Ours", "Verdict"], ["---"] * 5]
    for row in rows[rows.headline != ""].to_dict("records"):
        link = f"[{row['headline']}](notebooks/{row['notebook']}.ipynb)"
        lines.append([link, row["reading"], *_figures(row), row["verdict"]])
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return _HEADLINE.sub(lambda _: f"\n{text}\n{tally(rows)}\n", readme)
