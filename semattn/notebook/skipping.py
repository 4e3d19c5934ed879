"""The parameter `only`: which cells an output needs, and skipping the rest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from IPython.core.getipython import get_ipython

from semattn.errors import check_choice
from semattn.notebook import cells
from semattn.notebook.kernel import history
from semattn.progress import warn

#: This tag declares that a cell affects later ones only through the variables that it assigns.
TAG = "skippable"


def needed(code: Sequence[str], roots: Collection[int], skippable: Collection[str]) -> list[int]:
    """The places of the cells that those at `roots` depend on, themselves included. Every cell
    above one counts, unless it is `skippable` and nothing reads what it assigns."""
    wanted, found = set[str](), []
    for place in reversed(range(max(roots) + 1)):
        taken, made = cells.flow(code[place])
        if place in roots or made & wanted or code[place] not in skippable:
            wanted = wanted - made | taken
            found.append(place)
    return found


def tagged(file: Path | None) -> set[str]:
    """The code of a notebook's skippable cells."""
    return set(cells.read(file, TAG)) if file else set()


def unneeded(only: set[str], file: Path | None, is_own: bool) -> set[str]:
    """The code of the cells to skip. Unless `is_own`, the file is ours of the same name, and the
    running notebook may be a copy with outputs of its own."""
    code = cells.read(file) if file else []
    known = {output for cell in code for output in cells.outputs(cell)}
    for output in sorted(only - known):
        if is_own:
            check_choice("output", output, known)
        warn("This notebook's file is not known, so every cell runs. semattn run would skip some.")
        return set()
    roots = [place for place, cell in enumerate(code) if cells.outputs(cell) & only]
    return set(code) - {code[place] for place in needed(code, roots, tagged(file))}


@dataclass
class _Skipper:
    skipped: set[str]

    def __call__(self, lines: list[str]) -> list[str]:
        if "".join(lines).strip() in self.skipped:
            return ['print("Skipped, since the outputs in `only` do not need it.")']
        return lines


def skip(code: set[str]) -> None:
    """From now on these cells only say that they were skipped. Those that have run are exempt."""
    if shell := get_ipython():
        kept = [each for each in shell.input_transformers_cleanup if not isinstance(each, _Skipper)]
        shell.input_transformers_cleanup[:] = [_Skipper(code - set(history())), *kept]
