"""The CSV files that a user has edited, and the copies that keep whatever is not applied."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from semattn.extensions.exploration import folder as saved
from semattn.extensions.exploration import frames, spreadsheets
from semattn.extensions.exploration.editing.history import Grid
from semattn.extensions.exploration.editing.revision import Revision
from semattn.extensions.inputs.columns import listed
from semattn.extensions.inputs.tables import read_grid
from semattn.files import digest


class EditedFile(NamedTuple):
    hash: str
    content: bytes
    rows: Grid
    #: The encoding, if it had to be guessed.
    guess: str | None


def read(folder: Path, encoding: str | None) -> dict[str, EditedFile]:
    found = {}
    for name in saved.edited(folder):
        if name in saved.TABLES:
            # The hash comes first, so that a file which is saved again meanwhile counts as edited.
            hashed, content = digest(folder / name), (folder / name).read_bytes()
            rows, used = read_grid(folder / name, encoding)
            is_sure = encoding or not used or used.lower().startswith("utf")
            found[name] = EditedFile(hashed, content, rows, None if is_sure else used)
    return found


def copies(
    folder: Path, files: dict[str, EditedFile], revision: Revision, earlier: dict[str, pd.DataFrame]
) -> dict[str, bytes]:
    """The copies to write, by their names, which the revision's messages are made to give.
    `earlier` has the tables as they were before the revision."""
    found = {}
    for name, file in files.items():
        messages = revision.messages[name]
        unsure = [cell for cell in revision.typed[name] if not cell.isascii()]
        if unsure and file.guess:
            messages.append(
                f"{name} is not UTF-8, and was read as {file.guess}: {listed(unsure)}. If that is "
                "wrong, save it again, and revise with --encoding."
            )
        if messages:
            copy = saved.unused(folder, name.replace(".", ".edited{}."))
            found[copy] = file.content
            messages[-1] += f" Your file is kept as {copy}."
        if name in revision.replaced:
            copy = saved.unused(folder, name.replace(".", ".earlier{}."))
            found[copy] = spreadsheets.as_csv(frames.cells(earlier[name]))
            messages[-1] += f" The earlier edits are in {copy}."
    return found
