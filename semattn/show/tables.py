"""A table as HTML for a notebook, as LaTeX for a paper, and as CSV for a program."""

import csv
import html
import io
import math

from semattn.study.findings import Cell, Table

_LATEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a row's \\, a bare bracket would open an optional argument.
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "×": r"$\times$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "\n": " ",
}


def grid(table: Table) -> list[list[str]]:
    """The header and the rows, as text. Published figures get a column of their own."""
    if table.layout:
        return [list(line) for line in table.layout]
    columns = [[table.corner, *table.rows]]
    for name in dict.fromkeys(name for row in table.rows.values() for name in row):
        cells = [row.get(name, "") for row in table.rows.values()]
        theirs = [cell.theirs if isinstance(cell, Cell) else "" for cell in cells]
        if any(theirs):
            columns.append([f"{name} (published)", *theirs])
        if any(ours := [str(cell) for cell in cells]):
            columns.append([f"{name} (ours)" if any(theirs) else name, *ours])
    return [list(row) for row in zip(*columns, strict=True)]


def as_html(table: Table) -> str:
    header, *rows = grid(table)

    def line(cells: list[str], tag: str) -> str:
        start = f'<{tag} style="text-align:left">'
        return f"<tr>{''.join(f'{start}{html.escape(cell)}</{tag}>' for cell in cells)}</tr>\n"

    body = "".join(line(row, "td") for row in rows)
    caption = f"<p><em>{html.escape(table.caption)}</em></p>"
    return (
        f"<table>\n<thead>{line(header, 'th')}</thead>\n<tbody>\n{body}</tbody></table>\n{caption}"
    )


def escape_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def as_latex(table: Table) -> str:
    cells = grid(table)
    header, *rows = (" & ".join(map(escape_latex, row)) + r" \\" for row in cells)
    lines = [
        r"% Needs the packages booktabs and adjustbox.",
        r"\begin{table}",
        r"\centering",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        rf"\caption{{{escape_latex(table.caption)}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_csv(table: Table) -> str:
    """One line for each number in the table."""

    def number(value: float | None) -> str:
        return "" if value is None or math.isnan(value) else f"{round(value, 6) + 0.0:.10g}"

    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["item", "published", "ours", "std", "runs"])
    for label, row in table.rows.items():
        for name, cell in row.items():
            if isinstance(cell, Cell) and (cell.runs or cell.published is not None):
                item = f"{label}: {name}"
                item = f"'{item}" if item.startswith(tuple("=+-@\t\r")) else item  # No formulas.
                values = map(number, (cell.published, cell.mean, cell.std))
                writer.writerow([item, *values, len(cell.runs)])
                if cell.interval:
                    for end, value in (("low", cell.interval.low), ("high", cell.interval.high)):
                        writer.writerow(
                            [f"{item}, 95% {end}", "", number(value), "", len(cell.runs)]
                        )
    return file.getvalue()
