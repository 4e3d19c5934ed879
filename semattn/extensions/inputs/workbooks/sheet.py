"""A sheet of a workbook, whatever its format."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Merge(NamedTuple):
    """A cell that is merged with those below it, down to the row `bottom`."""

    top: int
    bottom: int
    column: int


@dataclass
class Sheet:
    """Rows and columns are counted from 0."""

    rows: list[list[Any]] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    hidden: list[range] = field(default_factory=list)
    has_uncomputed_formulas: bool = False

    def shown_rows(self) -> list[list[Any]]:
        """The cells as a spreadsheet shows them. A cell that is merged downwards counts for each
        of its rows that holds something else."""
        rows = [[_shown(value) for value in row] for row in self.rows]
        is_filled = [row.count("") < len(row) for row in rows]
        for top, bottom, column in self.merges:
            for n in range(top + 1, min(bottom + 1, len(rows))):
                if is_filled[n] and column < len(rows[n]):
                    rows[n][column] = rows[top][column]
        return rows

    def hidden_row_numbers(self) -> set[int]:
        """Counted from 1, as a spreadsheet counts them."""
        count = len(self.rows)
        return {n + 1 for rows in self.hidden for n in range(rows.start, min(rows.stop, count))}


def _shown(value: Any) -> Any:
    if type(value) is float and value.is_integer():
        return int(value)
    if type(value) is bool:
        return str(value).upper()
    return value


def with_leading_zeros(number: float, number_format: str) -> float | str:
    """A format such as 00000 keeps the zeros in front of an ID or a postcode."""
    if set(number_format) == {"0"} and number.is_integer():
        return str(int(number)).zfill(len(number_format))
    return number


def check_extent(height: int, width: int, filled: int) -> None:
    """A sheet takes memory for every place up to its last row and column, filled or not."""
    if height * width > 1_000_000 + 50 * filled:
        raise ValueError(
            f"a nearly empty sheet reaches to row {height:,} and column {_letters(width)}. "
            "Delete the stray cells outside its table"
        )


def _letters(column: int) -> str:
    """A for column 1, and AA for column 27."""
    before, last = divmod(column - 1, 26)
    return (_letters(before) if before else "") + chr(ord("A") + last)
