"""A table for a paper of two columns. Its text wraps, so that its type need not shrink."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from semattn.show.tables import Table

#: In digits of footnote size: the width of a column and of a page, and the gap between cells.
COLUMN, PAGE, GAP = 54, 110, 1.5
#: A longer table goes on in another float.
LINES = 50
_ESCAPES = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a row's \\, a bare bracket would open an optional argument.
    "*": "{*}",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "×": r"$\times$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "\n": " ",
}


def escape(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in text)


def _pieces(number: str, stacked: bool) -> list[str]:
    """A value, with its interval or deviation beside it or under it."""
    return re.split(r" (?=[±\[(])", number) if stacked else [number]


def _layout(table: Table) -> tuple[int, bool, list[float]]:
    """The room to take, whether intervals go under their values, and each column's width."""
    for room, stacked in (COLUMN, False), (COLUMN, True), (PAGE, False), (PAGE, True):
        least, most = [], []
        for n, (group, name) in enumerate(table.header):
            alone = [other for other, _ in table.header].count(group) == 1
            heading = f"{group * alone} {name}".split() or [""]
            cells = [row[n] for row in table.rows if len(row) > 1] or [""]
            if table.is_numeric(n):  # Points, commas and brackets are half as wide as digits.
                parts = [part for cell in cells for part in _pieces(cell, stacked)]
                full = max(
                    len(p) - 0.4 * len(re.findall(r"[.,\[\] ]", p)) + 0.6 * p.count("−")
                    for p in parts
                )
                need = full
            else:
                full = max(map(len, cells))
                words = [len(word) for cell in cells for word in cell.split()]
                need = min(full, max(full / 3, 13, *words))
            least.append(max(need, *(len(word) + 0.3 for word in heading)))
            most.append(max(least[-1], full, min(len(name), 18)))
        spare = room - GAP * (len(least) - 1) - sum(least)
        if spare >= 0:
            break
    share = max(0, min(1, spare / max(sum(most) - sum(least), 1)))
    return room, stacked, [a + share * (b - a) for a, b in zip(least, most, strict=True)]


def _floats(table: Table, stacked: bool, widths: list[float]) -> Iterator[list[Sequence[str]]]:
    rows: list[Sequence[str]] = []
    used = 0.0
    for row in table.rows:
        wrapped = (textwrap.wrap(cell, int(w) + 1) for cell, w in zip(row, widths, strict=False))
        height = 0.3 + max(map(len, wrapped)) if len(row) > 1 else 1.5
        if rows and used + height + 3 * (len(row) == 1) > LINES:
            yield rows
            rows, used = [], 0
        rows.append(row)
        used += height
    yield rows


def as_latex(table: Table, name: str) -> str:
    room, stacked, widths = _layout(table)
    numeric = [table.is_numeric(n) for n in range(len(widths))]

    def box(text: str, width: float, align: str, anchor: str) -> str:
        if len(text) <= width:
            return escape(text)
        return rf"\parbox[{anchor}]{{{0.53 * width:.1f}em}}{{\{align}\strut {escape(text)}\strut}}"

    def cell(text: str, n: int) -> str:
        if not numeric[n]:
            return box(text, widths[n], "raggedright", "t")
        lines = r"\\".join(map(escape, parts := _pieces(text, stacked)))
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}" if parts[1:] else lines

    head, rules, start = [], [], 0
    for group, span in table.groups():
        width = sum(widths[start : start + span]) + GAP * (span - 1)
        head.append(rf"\multicolumn{{{span}}}{{c}}{{{box(group, width, 'centering', 'b')}}}")
        rules += [rf"\cmidrule(lr){{{start + 1}-{start + span}}}"] * bool(group)
        start += span
    names = [
        box(text, widths[n], "raggedleft" if numeric[n] else "raggedright", "b")
        for n, (_, text) in enumerate(table.header)
    ]
    top = [" & ".join(head) + r" \\", "".join(rules)] * bool(head) + [" & ".join(names) + r" \\"]
    kind, lines = "table" if room == COLUMN else "table*", ["% Needs booktabs and adjustbox."]
    for number, rows in enumerate(_floats(table, stacked, widths)):
        body = [
            " & ".join(cell(text, n) for n, text in enumerate(row))
            if len(row) == len(widths)
            else rf"\multicolumn{{{len(widths)}}}{{@{{}}l}}{{\emph{{{escape(row[0])}}}}}"
            for row in rows
        ]
        end = r" \\[2pt]" if any("[t]" in line for line in body) else r" \\"
        label = f"tab:{re.sub(r'[^\w-]', '-', name)}"
        caption = rf"\caption{{{escape(table.caption)}}}\label{{{label}}}"
        lines += [
            rf"\begin{{{kind}}}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"Table~\ref{{{label}}}, continued.\par\smallskip"
            if number
            else caption + r"\smallskip",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{@{{}}{''.join('lr'[each] for each in numeric)}@{{}}}}",
            *[r"\toprule", *top, r"\midrule", *(line + end for line in body), r"\bottomrule"],
            *[r"\end{tabular}", r"\end{adjustbox}", rf"\end{{{kind}}}"],
        ]
    return "\n".join(lines) + "\n"
