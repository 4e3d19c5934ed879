"""Claims, the one rule that judges them, and the ledger that gathers every notebook's."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from semattn.errors import SemattnError
from semattn.estimates import Estimate
from semattn.files import STUDY, write_text
from semattn.show import tables
from semattn.study.records import Json, plain

FOLDER = Path("data", "claims")
FORMAT = 2
COLUMNS = (
    "paper",
    "where",
    "claim",
    "published",
    "ours",
    "low",
    "high",
    "verdict",
    "sensitivity",
    "id",
)
LEAST_SEEDS = 3
#: On a second processor, no stable score of ours has moved by this much.
LEAST_TOLERANCE = 0.005
UNDETERMINED = "not determined by the paper"
#: These give way to `UNDETERMINED` if an unstated choice reaches the published value, or passes it.
OFF_TARGET = "higher than published", "lower than published"
_HEADLINE = re.compile(r"(?<=<!-- make figures writes this table -->\n).*?(?=<!-- end -->)", re.S)


def size(ours: Estimate, published: float, margin: float) -> str:
    """Of a published value. An exact value of ours has no interval, so the margin stands in."""
    slack = margin * (ours.low == ours.high)
    if round(ours.low - slack - published, 12) > 0:
        return "higher than published"
    if round(ours.high + slack - published, 12) < 0:
        return "lower than published"
    return "matches" if round(ours.high - ours.low, 12) <= 2 * margin else "inconclusive"


@dataclass(frozen=True)
class Claim:
    """A paper's claim, made at `where`. With no `where`, it is a question of our own."""

    text: str
    ours: Estimate
    where: str = ""
    #: The variant: "as written", "as released" or "ours".
    reading: str = "ours"
    #: With these two, its size is judged.
    published: float | None = None
    margin: float | None = None
    #: Whether it says that the value is above `bound`. Then its sign is judged.
    positive: bool = True
    #: What we measure under other choices that the paper leaves open.
    choices: Mapping[str, Estimate] = field(default_factory=dict)
    digits: int = 4
    #: Its name in the README's table, if it belongs there.
    headline: str = ""
    #: The name by which other notebooks find it.
    id: str = ""
    #: A "check" tests our set-up, and a "detail" is a further figure of a table that a claim
    #: already stands for. Neither is counted among a paper's claims.
    kind: Literal["claim", "check", "detail"] = "claim"
    #: What we measure under other choices of our own, such as another rival or measure.
    alternatives: Mapping[str, Estimate] = field(default_factory=dict)
    #: The range of settings that was tried. A verdict against a paper must name it.
    searched: str = ""
    #: How far a rerun on another processor may move it, if the usual rule does not suit it.
    tolerance: float | None = None
    #: What a positive claim's value must exceed. It is under 0 if a small loss counts as no harm.
    bound: float = 0

    def __post_init__(self) -> None:
        sized = self.margin is not None
        if (self.published is not None) != sized or not (self.positive or sized):
            raise SemattnError(f"To judge a size takes a published value and a margin: {self.text}")

    def _sign(self, ours: Estimate) -> str:
        if ours.low > self.bound:
            return "holds"
        return "fails" if ours.high <= self.bound else "inconclusive"

    def _judge(self, ours: Estimate) -> str:
        if ours.seeds is not None and ours.seeds < LEAST_SEEDS and math.isfinite(ours.value):
            return "no verdict: too few seeds"
        if not all(map(math.isfinite, (ours.value, ours.low, ours.high))):
            return "no verdict: undefined"
        if self.published is None or self.margin is None:
            return self._sign(ours)
        sized = size(ours, self.published, self.margin)
        if self.positive and (self._sign(ours) == "fails" or sized == "inconclusive"):
            return self._sign(ours)
        unproven = self.positive and sized == "matches" and self._sign(ours) != "holds"
        return "inconclusive" if unproven else sized

    def _judged(self, estimates: Mapping[str, Estimate]) -> dict[str, str]:
        found = {name: self._judge(estimate) for name, estimate in estimates.items()}
        return {name: verdict for name, verdict in found.items() if "no verdict" not in verdict}

    def verdict(self, limited: bool = False) -> str:
        if limited:
            return "no verdict: a trial on part of the data"
        estimates = {"": self.ours, **self.choices}
        signs = {name: self._sign(estimates[name]) for name in self._judged(estimates)}
        if self.positive and "" in signs and {"holds", "fails"} <= {*signs.values()}:
            return UNDETERMINED
        own = self._judge(self.ours)
        others = set(self._judged(self.choices).values())
        is_within_reach = own in OFF_TARGET and others - {own, "fails"}
        return UNDETERMINED if is_within_reach else own

    def sensitivity(self) -> str:
        """Each other choice that would change the verdict or the sign, with its value, and then
        the range that was searched."""
        others = {**self.choices, **self.alternatives}
        changes = [
            f"{name}: {Estimate.exact(others[name].value):.{self.digits}f} ({verdict})"
            for name, verdict in self._judged(others).items()
            if verdict != self._judge(self.ours)
            or (self.positive and self._sign(others[name]) != self._sign(self.ours))
        ]
        return "; ".join([*changes, *[f"searched: {self.searched}"] * bool(self.searched)])

    def _tolerance(self) -> float:
        """Another processor rounds differently. That moves a stable result very little, and an
        unstable one less than another seed would."""
        rounding = 2 * 10**-self.digits if self.digits else 0  # A count must be the same.
        usual = max(LEAST_TOLERANCE, rounding, np.nan_to_num(self.ours.seed_range) / 2)
        return self.tolerance or round(usual, max(self.digits, 3))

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
            "tolerance": self._tolerance(),
            "verdict": self.verdict(limited),
            "digits": self.digits,
            "headline": self.headline,
            "id": self.id,
            "kind": self.kind,
            "sensitivity": "" if limited else self.sensitivity(),
        }


def write(out: Path, notebook: str, note: str, rows: Sequence[Json]) -> None:
    """Figures keep the digits that are shown, so that every processor writes the same file."""
    kept = [
        row | {end: round(row[end], row["digits"]) + 0.0 for end in ("ours", "low", "high")}
        for row in rows
    ]
    text = json.dumps(
        {"format": FORMAT, "note": note, "claims": plain(kept)}, indent=1, ensure_ascii=False
    )
    write_text(out / FOLDER / f"{notebook}.json", f"{text}\n")


def _rows(path: Path) -> list[Json]:
    file = json.loads(path.read_text(encoding="utf-8"))
    if file.get("format", 1) > FORMAT:
        raise SemattnError(f"{path} was written by a newer semattn. Upgrade to read it.")
    rows = file["claims"] if "format" in file else _upgraded(file["claims"])
    return [row | {"notebook": path.stem, "note": file["note"]} for row in rows]


def _upgraded(rows: list[Json]) -> list[Json]:
    """Claims of format 1 have no ID, so a table gives one for each wording of that release."""
    table = pd.read_csv(Path(__file__).with_name("claims_format_1.tsv"), sep="\t")
    ids = dict(zip(table.claim, table.id, strict=True))
    added = {"kind": "claim", "sensitivity": ""}
    return [added | {"id": ids.get(row["claim"], "")} | row for row in rows]


def read(out: str | Path) -> pd.DataFrame:
    """The claims of notebooks that were run into `out`, and the committed ones of the rest.
    Find one by its `id`, and print its `text`."""
    roots = STUDY, Path(out).expanduser()
    paths = {path.stem: path for root in roots for path in root.glob(f"{FOLDER}/*.json")}
    rows = pd.DataFrame(row for name in sorted(paths) for row in _rows(paths[name]))
    rows = rows.rename(columns={"claim": "text"})
    return rows.astype(dict.fromkeys(["published", "margin", "ours", "low", "high"], float))


def _stated(row: Json) -> str:
    margin = f"; margin {row['margin']:g}" if pd.notna(row["margin"]) else ""
    return f"{row['text']} ({row['reading']}{margin}) {row.get('note') or ''}".strip()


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
            row["sensitivity"],
        ]
        for row in rows.to_dict("records")
    ]
    found = pd.DataFrame(
        lines, columns=["", "Claim", "Where", "Published", "Ours", "Verdict", "Sensitivity"]
    )
    found = found.set_index(["", "Claim"])
    return found.loc[:, (found != "").any()]


def as_csv(rows: pd.DataFrame) -> str:
    stated = rows.assign(claim=[_stated(row) for row in rows.to_dict("records")])
    return tables.as_csv(COLUMNS, stated[list(COLUMNS)].to_numpy().tolist())


def with_headline(readme: str, rows: pd.DataFrame) -> str:
    lines = [["", "Variant", "Published", "Ours", "Verdict"], ["---"] * 5]
    for row in rows[rows.headline != ""].to_dict("records"):
        link = f"[{row['headline']}](notebooks/{row['notebook']}.ipynb)"
        link += "" if row["paper"] else " (our question)"
        lines.append([link, row["reading"], *_figures(row), row["verdict"]])
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return _HEADLINE.sub(lambda _: f"\n{text}\n", readme)
