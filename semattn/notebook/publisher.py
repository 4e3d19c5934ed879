"""`show`: displays a table, a figure or a notebook's claims, and writes their files."""

import re
import sys
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from semattn.errors import SemattnError
from semattn.files import write_bytes, write_text
from semattn.notebook import variants
from semattn.notebook.lab import NotebookLab
from semattn.show import latex, plot_data, style, tables
from semattn.show.outputs import Shown, alternative_text, picture, with_singulars
from semattn.study import ledger
from semattn.study.lab import Grid
from semattn.study.results import modified

PAPERS = {"la": "La", "zhuang": "Zhuang and Chang", "own": ""}


@dataclass
class Publisher:
    out: Path
    notebook: str
    #: What every caption ends with, if there is no lab to say.
    note: str = ""
    lab: NotebookLab | None = None
    #: The outputs to write. Empty means all.
    only: Collection[str] = ()

    @property
    def stamp(self) -> str:
        return self.lab.stamp if self.lab else self.note

    @property
    def _is_modified(self) -> bool:
        return bool(self.lab and self.lab.models_differ)

    def _is_written(self, name: str) -> bool:
        return not self.only or name in self.only

    def _file(self, name: str, suffix: str) -> Path:
        if not re.fullmatch(r"\w[\w .-]*", name):
            raise SemattnError(f"{name!r} cannot be the name of a file in figures/.")
        return self.out / "figures" / f"{name}.{suffix}"

    def __call__(
        self, item: Any, name: str | None = None, caption: str = "", digits: tables.Digits = 4
    ) -> Shown:
        """Show a DataFrame, a Series, or a figure of matplotlib or seaborn. With a name, write it.

        `digits` is for a table: one number, or one for each column that it names.
        """
        caption = with_singulars(caption)
        figure = None if isinstance(item, pd.DataFrame | pd.Series) else getattr(item, "figure", 0)
        if isinstance(figure, Figure):
            return self._figure(figure, name, caption)
        table = tables.tabulate(item, caption, digits)
        if self._is_modified:
            table = tables.Table(*modified(astuple(table)))
        return self._table(table, name, tables.as_csv(tables.COLUMNS, table.entries, self.stamp))

    def _table(self, table: tables.Table, name: str | None, csv: str) -> Shown:
        table = replace(table, caption=f"{table.caption} {self.stamp}".strip())
        if name and self._is_written(name):
            write_text(self._file(name, "tex"), latex.as_latex(table, name))
            write_text(self._file(name, "csv"), csv)
        return Shown(name or "table", {"text/html": tables.as_html(table)})

    def _figure(self, figure: Figure, name: str | None, caption: str) -> Shown:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)  # Or the notebook would show it twice.
        if self._is_modified:
            caption = f"{modified(caption)} Its models are modified from the papers'."
        caption = f"{caption} {self.stamp}".strip()
        if name and self._is_written(name):
            self._write_figure(figure, name, caption)
        return picture(style.render(figure), name or "figure", caption, alternative_text(figure))

    def _write_figure(self, figure: Figure, name: str, caption: str) -> None:
        """Only the PNG file has the caption in it. A paper or a notebook sets its own."""
        note = style.add_note(figure, caption) if caption else None
        png = style.render(figure)
        if note:
            note.remove()
        data = tables.as_csv(plot_data.COLUMNS, plot_data.rows(figure), self.stamp)
        write_bytes(self._file(name, "png"), png)
        write_bytes(self._file(name, "pdf"), style.render(figure, "pdf"))
        write_text(self._file(name, "caption.txt"), f"{caption}\n")
        write_text(self._file(name, "data.csv"), data)

    def variants(self, ours: Grid, yours: Grid, seeds: int, name: str) -> None:
        """Compare a reader's models with ours, draw and test their attention, and save them."""
        if not self.lab:
            raise SemattnError("Variants need the show that begin returns.")
        variants.show_all(replace(self, only=()), self.lab, ours, yours, seeds, name)

    def claims(
        self,
        la: Sequence[ledger.Claim] = (),
        zhuang: Sequence[ledger.Claim] = (),
        own: Sequence[ledger.Claim] = (),
    ) -> Shown:
        """Judge each paper's claims and our own questions, and keep them for the ledger."""
        limited = bool(self.lab and self.lab.limited)
        groups = zip(PAPERS.values(), (la, zhuang, own), strict=True)
        rows = [claim.row(paper, limited) for paper, claims in groups for claim in claims]
        if self._is_modified:
            rows = [row | {"reading": modified(row["reading"])} for row in rows]
        ledger.write(self.out, self.notebook, self.stamp, rows)
        return self(ledger.table(pd.DataFrame(rows).rename(columns={"claim": "text"})))

    def ledger(self, rows: pd.DataFrame, name: str, caption: str) -> Shown:
        """Show claims from `ledger.read`. Their CSV file has the ledger's own columns."""
        table = tables.tabulate(ledger.table(rows), caption, 4)
        return self._table(table, name, ledger.as_csv(rows))
