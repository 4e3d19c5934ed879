"""Cells on their way to a spreadsheet and back: none runs as a formula, and what the program
changes in them is told from what its user does."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from semattn.characters import NUMBER, escaped, unescaped


def as_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """CSV that Excel reads as UTF-8."""
    file = io.StringIO()
    plain, quoted = csv.writer(file), csv.writer(file, quoting=csv.QUOTE_ALL)
    for row in rows:  # Some spreadsheets split on semicolons and tabs as well as on commas.
        writer = quoted if re.search("[;\t]", "".join(row)) else plain
        writer.writerow(map(escaped, row))
    return file.getvalue().encode("utf-8-sig")


def plain(cell: str) -> str:
    """Less our apostrophes, and any difference in spacing."""
    return " ".join(unescaped(cell).split())


def loose(cell: str) -> str:
    """One form for all that a spreadsheet may make of a cell, and for some edits too."""
    cell = plain(cell)
    try:
        return f"{float(cell.replace(',', '.')):.12g}"
    except ValueError:
        return cell.upper() if cell.lower() in ("true", "false") else cell


def is_reformatted(cell: str, original: str) -> bool:
    """Whether a program may have made the cell from the original. It drops zeros, shows a long
    number as 1.2E+15, and may write 3.0 for 3. It never turns 1.1 into 1.10."""
    cell, original = plain(cell), plain(original)
    if cell == original:
        return False
    if not (NUMBER.fullmatch(cell) and NUMBER.fullmatch(original)):
        return original.upper() in ("TRUE", "FALSE") and cell.upper() == original.upper()
    cell, original = cell.replace(",", "."), original.replace(",", ".")
    if cell in (original, f"{original}.0"):
        return True
    if cell.endswith("%") or original.endswith("%"):
        return False
    mantissa, is_scientific, _ = cell.lower().partition("e")
    if is_scientific:
        digits = len(mantissa.partition(".")[2])
        return float(cell) == float(f"{float(original):.{digits}e}")
    return len(cell) < len(original) and loose(cell) == loose(original)


def same(cell: str, original: str) -> bool:
    """Whether the cell, as it was saved, is the original that its user has not touched."""
    return cell == original or plain(cell) == plain(original) or is_reformatted(cell, original)


def is_damaged(cell: str, original: str) -> bool:
    """Whether the cell is the original, saved in an encoding that wrote ? for some characters."""
    kept = "".join(c for c in original if c.isascii() or c in cell)
    return "?" in cell and kept != original and same(cell.replace("?", ""), kept.replace("?", ""))
