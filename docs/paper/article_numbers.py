"""The article's numbers and tables, read from the claims and tables that the notebooks write."""

import csv
import json
import re
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MOST_DIGITS = 3
#: The ids, without "la-", of what La only implies, suggests or expects.
UNSTATED = [
    "more-data",
    "long-sentences",
    "transfer",
    "thesaurus",
    "neighbours",
    "summaries",
    "hypernyms",
]
#: The tables of `figures/` whose every cell may be cited, each under a group, with their digits.
WHOLE_TABLES = {
    "hidden": ("zhuang_hidden", MOST_DIGITS),
    "rate": ("zhuang_rate", MOST_DIGITS),
    "embeddings": ("zhuang_table3_search", MOST_DIGITS),
    "scale": ("zhuang_embedding_scale", MOST_DIGITS),
    "parts": ("zhuang_parts_narrow", 2),
    "penalty": ("la_text_penalty", MOST_DIGITS),
    "orders": ("attention_orders", 1),
}
#: The configs whose fields may be cited, each by a notebook and the name of one of its runs.
CONFIGS = {
    "released": ("02_tree_attention", "La, as released"),
    "written": ("02_tree_attention", "As written"),
    "zhuang": ("05_loss_comparison", "PCC"),
}

type Claim = dict[str, Any]


def claims(root: Path = ROOT) -> list[Claim]:
    files = sorted((root / "data" / "claims").glob("*.json"))
    return [row for path in files for row in json.loads(path.read_bytes())["claims"]]


def of_papers(rows: list[Claim]) -> list[Claim]:
    """The claims that the papers state, with La's first. The notebooks judge the others too."""
    counted = [row for row in rows if row["paper"] and row["kind"] == "claim"]
    counted = [row for row in counted if row["id"].removeprefix("la-") not in UNSTATED]
    return sorted(counted, key=lambda row: row["paper"])


def printed(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:z,.{digits}f}".replace("-", "−")


def figures(claim: Claim, most_digits: int = MOST_DIGITS) -> dict[str, str]:
    """`size` is our value without its sign, for a sentence that gives the direction in words."""
    digits = min(claim["digits"], most_digits)
    found = {key: printed(claim[key], digits) for key in ("published", "ours", "low", "high")}
    found["margin"] = f"{claim.get('margin') or 0:g}"
    ends = claim["low"], claim["high"]
    if any(round(end, digits) == 0 for end in ends):  # Its side of 0 decides the verdict.
        digits = claim["digits"]
    low, high = (printed(end, digits) for end in ends)
    interval = f"[{low},\N{NO-BREAK SPACE}{high}]"
    return found | {"size": found["ours"].removeprefix("−"), "interval": interval}


def table_cells(root: Path = ROOT) -> dict[str, str]:
    """The cells of `figures/*.csv` that `cells.tsv` names."""
    found = {}
    declared = (HERE / "cells.tsv").read_text(encoding="utf-8").splitlines()
    for cell in csv.DictReader(declared, delimiter="\t"):
        lines = (root / "figures" / f"{cell['table']}.csv").read_text(encoding="utf-8").splitlines()
        row = {row["item"]: row for row in csv.DictReader(lines)}[cell["item"]]
        found[cell["name"]] = printed(float(row[cell["column"]]), int(cell["digits"]))
    return found


def whole_table(root: Path, table: str, digits: int) -> dict[str, str]:
    """The cell "20 units: KLD" is named 20-units-kld."""
    lines = (root / "figures" / f"{table}.csv").read_text(encoding="utf-8").splitlines()
    return {
        "-".join(re.findall("[a-z0-9]+", row["item"].lower())): printed(float(row["ours"]), digits)
        for row in csv.DictReader(lines)
        if row["ours"]
    }


def settings(notebook: str, name: str) -> dict[str, str]:
    """The numbers in the config of a notebook's first run of that name."""
    runs = json.loads((ROOT / "data" / "runs" / f"{notebook}.json").read_bytes())
    key = next(key for key in runs if runs[key] == name)
    record = json.loads((ROOT / "data" / "results" / f"{key}.json").read_bytes())
    fields = record["config"]["config"]
    return {field: f"{v:,g}" for field, v in fields.items() if isinstance(v, int | float)}


def variables(root: Path = ROOT) -> dict[str, dict[str, str]]:
    """What the article's `{{< var GROUP.NAME >}}` may name. A group is a claim's id, `cell`, or
    one of `WHOLE_TABLES` or `CONFIGS`."""
    groups = {group: whole_table(root, *table) for group, table in WHOLE_TABLES.items()}
    groups |= {group: settings(*run) for group, run in CONFIGS.items()}
    return {row["id"]: figures(row) for row in claims(root)} | groups | {"cell": table_cells(root)}


def _markdown_table(widths: dict[str, int], rows: list[list[str]]) -> str:
    """Pandoc takes the columns' relative widths from the dashes under the header."""
    lines = [list(widths), [":" + "-" * width for width in widths.values()], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _result(claim: Claim) -> list[str]:
    shown = figures(claim, claim["digits"])
    return [shown["published"], f"{shown['ours']} {shown['interval']}", claim["verdict"]]


def ledger_table(rows: list[Claim]) -> str:
    lines, paper = [], None
    for row in of_papers(rows):
        if row["paper"] != paper:
            paper = row["paper"]
            lines.append([f"**{paper}**", "", "", ""])
        note = f" *Sensitivity: {row['sensitivity']}.*" if row["sensitivity"] else ""
        margin = f"; margin {row['margin']:g}" if row["margin"] else ""
        stated = f"{row['claim']} ({row['where']}; {row['reading']}{margin}).{note}"
        lines.append([stated, *_result(row)])
    return _markdown_table({"Claim": 49, "Published": 11, "Our result": 26, "Verdict": 14}, lines)
