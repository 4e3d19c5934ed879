"""What every notebook begins with: checked parameters, a lab, and a place for its figures."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from semattn import parameters
from semattn.errors import SemattnError
from semattn.files import STUDY, write_bytes, write_text
from semattn.show import style, tables
from semattn.show.outputs import Shown, picture, say, source, verdicts
from semattn.study import overview
from semattn.study.findings import Claim, Table
from semattn.study.lab import Lab

__all__ = ["begin", "say", "source"]

#: These say where the work is done, and change no result.
_PLACES = ("out", "jobs", "scheduler")


@dataclass
class Publisher:
    """Shows a figure or a table. Given a name, it also writes the files."""

    out: Path
    notebook: str
    note: str = ""

    def __call__(self, item: Figure | Table, name: str | None = None) -> Shown:
        folder = self.out / "figures"
        if isinstance(item, Table):
            item = replace(item, caption=f"{item.caption} {self.note}".strip())
            if name:
                write_text(folder / f"{name}.tex", tables.as_latex(item))
                write_text(folder / f"{name}.csv", tables.as_csv(item))
            return Shown(name or "table", {"text/html": tables.as_html(item)})
        if self.note:
            style.add_note(item, self.note)
        png = style.render(item)
        if name:
            write_bytes(folder / f"{name}.png", png)
            write_bytes(folder / f"{name}.pdf", style.render(item, "pdf"))
        return picture(png, name or "figure")

    def verdicts(self, claims: Sequence[Claim]) -> Shown:
        """Show a notebook's verdicts, and keep them for the overview."""
        overview.write(self.out, overview.Verdicts(self.notebook, self.note, claims))
        return verdicts(claims)


def begin(name: str, namespace: dict[str, Any]) -> tuple[Lab, Publisher]:
    """Check the parameters in a notebook's `globals()`, and put each in its proper type."""
    warnings.filterwarnings("ignore", "IProgress not found")  # Plain progress bars will do.
    defaults = parameters.defaults(parameters.notebook_path(name))
    values = {key: parameters.convert(key, namespace[key], defaults[key]) for key in defaults}
    namespace.update(values)
    changed = [f"{k} = {v}" for k, v in values.items() if v != defaults[k] and k not in _PLACES]
    out = Path(values["out"]).expanduser().resolve()
    if changed and out == STUDY:
        raise SemattnError(
            f"With {changed[0]}, this run would overwrite the committed results in {out}. "
            "Choose another output folder."
        )
    if values.get("device", "auto") not in ("auto", "cpu"):
        from semattn.training.devices import choose

        choose(values["device"])
    options = {
        key: values[key] for key in ("device", "rerun", "jobs", "scheduler") if key in values
    }
    note = f"Run with {', '.join(changed)}." if changed else ""
    return Lab(out / "data" / "results", **options), Publisher(out, name, note)
