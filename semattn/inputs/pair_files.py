"""A user's own file of scored pairs."""

import math
import re
from contextlib import suppress
from pathlib import Path

from semattn.errors import SemattnError
from semattn.inputs.spreadsheets import Row, below_titles, read_rows

#: The names that each column may have, once case, spaces and underscores are gone.
_NAMES = {
    "left": r"left|(sentence|sent|text|s)[1a]",
    "right": r"right|(sentence|sent|text|s)[2b]",
    "score": r"(relatedness|similarity|gold)?score|gold|similarity|relatedness|label",
}


def read_pairs(path: Path, lowest: int, highest: int) -> list[tuple[str, str, float]]:
    """Two texts and a score to a row. With more than those three columns, it needs a header."""
    whole = [row for row in read_rows(path) if row.filled]
    if not whole:
        raise SemattnError(f"{path} is empty.")
    table = below_titles(whole)
    columns, rows = _columns(table, path)
    width = len(table[0].cells)
    if len(rows) == len(table):  # With no header, a short row above may be a pair that is flawed.
        rows = [row for row in whole[: -len(table)] if row.filled > 1] + rows
    pairs = []
    for row in rows:
        left, right, score = (row.cells[i].strip() if i < len(row.cells) else "" for i in columns)
        where = f"Line {row.line} of {path}"
        if any(cell.strip() for cell in row.cells[width:]):
            raise SemattnError(f"{where} has too many cells. Put its texts in quotation marks.")
        if not left or not right:
            raise SemattnError(f"{where} lacks one of its two texts.")
        if not lowest <= (gold := _number(score)) <= highest:
            raise SemattnError(
                f"{where} has the score {score!r}, which is not a number from {lowest} to "
                f"{highest}. Mend it, or set lowest and highest to the ends of your scale."
            )
        pairs.append((left, right, gold))
    return pairs


def _number(text: str) -> float:
    with suppress(ValueError):
        return float(text.strip().replace(",", ".").replace("−", "-"))
    return math.nan


def _columns(rows: list[Row], path: Path) -> tuple[list[int], list[Row]]:
    """The places of the left text, the right text and the score, and the rows with pairs."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in rows[0].cells]
    named = [[i for i, name in enumerate(names) if re.fullmatch(p, name)] for p in _NAMES.values()]
    if all(len(places) == 1 for places in named):
        return [places[0] for places in named], rows[1:]
    used = sorted({i for row in rows[:20] for i, cell in enumerate(row.cells) if cell.strip()})
    scores = [
        i
        for i in used
        if 2 * sum(math.isfinite(_number("".join(row.cells[i : i + 1]))) for row in rows)
        >= len(rows)
    ]
    if len(used) != 3 or len(scores) != 1:
        raise SemattnError(
            f"Cannot tell which columns of {path} hold the pairs. "
            "Give it a header that names one each of left, right and score."
        )
    has_header = math.isnan(_number("".join(rows[0].cells[scores[0] : scores[0] + 1])))
    return [*(i for i in used if i != scores[0]), *scores], rows[has_header:]
