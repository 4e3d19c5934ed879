"""A DataFrame as a printed table: as HTML for a notebook, and as CSV for a program."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch
from itertools import groupby, repeat
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from semattn.characters import escaped
from semattn.errors import SemattnError
from semattn.estimates import Estimate
from semattn.show.outputs import as_html_text

COLUMNS = "item", "published", "ours", "std", "runs"
_NUMBER = re.compile(r"$|[−+]?\d[\d,.]*($| [±\[(]|\*|e)|undefined")
type Digits = int | Mapping[str, int]


@dataclass(frozen=True)
class Table:
    caption: str
    #: Each column's group, which may be empty, and its name.
    header: Sequence[tuple[str, str]]
    #: A row of one cell is the heading of the rows under it.
    rows: Sequence[Sequence[str]]
    #: The lines of its CSV file.
    entries: Sequence[Sequence[Any]]

    def groups(self) -> list[tuple[str, int]]:
        """The upper header, with how many columns each group spans. Empty if there is none."""
        spans = [(name, len(list(same))) for name, same in groupby(g for g, _ in self.header)]
        return spans if any(name for name, _ in spans) else []

    def sides(self) -> list[str]:
        """For each column, "r" if it holds only numbers, and else "l"."""
        full = [row for row in self.rows if len(row) > 1]
        return [
            "r" if n and all(_NUMBER.match(row[n]) for row in full) else "l"
            for n in range(len(self.header))
        ]


def _number(value: Any, digits: int) -> str:
    digits = 0 if isinstance(value, Integral) else digits
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def _cell(value: Any, digits: int) -> tuple[str, list[Any]]:
    """A cell's text, and its mean, standard deviation and count of runs if it is a number."""
    runs = list(value) if isinstance(value, list | tuple | np.ndarray) else [value]
    runs = list(value.runs or [value.value]) if isinstance(value, Estimate) else runs
    if not all(
        run is None or (isinstance(run, Real) and not isinstance(run, bool)) for run in runs
    ):
        return "" if value is pd.NA else str(value), []
    defined = [run for run in runs if run is not None and not math.isnan(run)]
    if not defined:
        return "undefined" if isinstance(value, list | Estimate) and runs else "", []
    mean = defined[0] if len(defined) == 1 else float(np.mean(defined))
    std = float(np.std(defined, ddof=1)) if len(defined) > 1 else None
    if isinstance(value, Estimate):
        return format(value, f",.{digits}f"), [value.value, std, value.seeds or 1]
    text = _number(mean, digits) + (f" ± {_number(std, digits)}" if std is not None else "")
    missing = len(runs) - len(defined)
    return text + f" ({missing} undefined)" * bool(missing), [mean, std, len(defined)]


def _parts(label: Any) -> list[str]:
    return [str(part) for part in (label if isinstance(label, tuple) else [label]) if part != ""]


@singledispatch
def tabulate(item: Any, caption: str, digits: Digits) -> Table:
    raise SemattnError(f"show takes a DataFrame, a Series or a figure, not {type(item).__name__}.")


@tabulate.register
def _from_frame(item: pd.DataFrame | pd.Series, caption: str, digits: Digits) -> Table:
    """A list is shown as its mean ± its standard deviation, and so are two columns named mean and
    std. A column named Published holds the published values of the next one, and a row of that
    name holds nothing of ours."""
    if isinstance(item, pd.Series):
        item = item.to_frame("Value" if item.name is None else item.name)
    names = [_parts(label) or [""] for label in item.columns]
    last = [name[-1].lower() for name in names]
    merged = [n for n in range(1, len(names)) if last[n - 1 : n + 1] == ["mean", "std"]]
    rows, entries, heading = [], [], None
    for label, *values in item.itertuples(name=None):
        parts, grouped = _parts(label), isinstance(label, tuple)
        if grouped and heading != (heading := str(label[0])) and heading:
            rows.append([heading])
        rows.append([", ".join(_parts(label[1:]) if grouped else parts)])
        theirs = None
        for n, (name, value) in enumerate(zip(names, values, strict=True)):
            places = (
                digits
                if isinstance(digits, int)
                else next((digits[p] for p in name[::-1] if p in digits), 4)
            )
            text, numbers = _cell(value, places)
            if n in merged:
                rows[-1][-1] += f" ± {text}" * bool(text)
                continue
            rows[-1].append(text)
            if n + 1 in merged and numbers:
                numbers = [numbers[0], values[n + 1], None]
            if last[n] == "published":
                theirs = numbers[0] if numbers else None
                continue
            what = f"{', '.join(parts)}: {', '.join(p for p in name if p != 'Ours') or 'Ours'}"
            if ("published" in " ".join(name).lower() or "Published" in parts) and numbers:
                entries.append([what, numbers[0], None, None, 0])
            elif numbers or theirs is not None:
                entries.append([what, theirs, *(numbers or [None, None, 0])])
            if isinstance(value, Estimate) and value.low < value.high:
                ends = ("low", value.low), ("high", value.high)
                entries += [[f"{what}, 95% {end}", None, v, None, numbers[2]] for end, v in ends]
            theirs = None
    header = [(", ".join(name[:-1]), name[-1]) for n, name in enumerate(names) if n not in merged]
    return Table(caption, [("", str(item.index.names[-1] or "")), *header], rows, entries)


def as_html(table: Table) -> str:
    sides = [{"l": "left", "r": "right"}[side] for side in table.sides()]

    def line(tag: str, cells: Iterable[tuple[str, int]], sides: Iterable[str]) -> str:
        each = (
            f'<{tag} style="text-align:{side}" colspan="{span}">{as_html_text(text)}</{tag}>'
            for (text, span), side in zip(cells, sides, strict=False)
        )
        return f"<tr>{''.join(each)}</tr>\n".replace(' colspan="1"', "")

    head = line("th", table.groups(), repeat("center")) if table.groups() else ""
    head += line("th", [(name, 1) for _, name in table.header], sides)
    body = "".join(
        line("td", zip(row, repeat(1)), sides)
        if len(row) == len(sides)
        else line("th", [(row[0], len(sides))], sides)
        for row in table.rows
    )
    caption = f"\n<p><em>{as_html_text(table.caption)}</em></p>" * bool(table.caption)
    return f"<table>\n<thead>{head}</thead>\n<tbody>\n{body}</tbody></table>{caption}"


def as_csv(columns: Sequence[str], lines: Iterable[Sequence[Any]], note: str = "") -> str:
    """A note, such as the parameters that were changed, is the first cell of a last line."""

    def field(value: Any) -> Any:
        if isinstance(value, str):  # A row of an image is a list of numbers, and no formula.
            return value if re.fullmatch(r"[\d. e-]+", value) else escaped(value)
        return "" if value is None or math.isnan(value) else f"{round(value, 6) + 0.0:.10g}"

    file, end = io.StringIO(), [[note, *[""] * (len(columns) - 1)]] * bool(note)
    csv.writer(file, lineterminator="\n").writerows(
        map(field, row) for row in [columns, *lines, *end]
    )
    return file.getvalue()
