"""Where a sheet's table starts, and where its header ends."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import islice, pairwise
from pathlib import Path

from semattn.errors import SemattnError
from semattn.extensions.inputs.columns import is_heading, is_label, listed, matching, plain_name
from semattn.extensions.inputs.rows import Rows, is_blank

#: For each cell of a row that is not blank, by its column: whether it holds a value, and not words.
type Shape = dict[int, bool]

#: The rows that are looked at.
_SAMPLE = 200
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
#: A number, a date or a time.
_VALUE = re.compile(
    rf"([-+$€£]?|\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d[-+\d.,:/ TZ%]*([AP]M)?( ?GMT\S*)?"
)
#: A cell of only these is a rule or a unit under a column's name.
_NOT_WORDS = " -$€£%"
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d")


def _shape(cells: list[str]) -> Shape:
    stripped = enumerate(map(str.strip, cells))
    return {column: bool(_VALUE.fullmatch(cell)) for column, cell in stripped if cell}


def _value_columns(shapes: Collection[Shape]) -> set[int]:
    """The columns in which at least half of these rows hold a value."""
    counts = Counter(column for shape in shapes for column in shape if shape[column])
    return {column for column, count in counts.items() if 2 * count >= len(shapes)}


def _rows_below(rows: Rows, number: int) -> list[int]:
    return list(islice((n for n in rows if n > number), _SAMPLE))


def table_start(rows: Rows, path: Path, column: str) -> tuple[int, bool]:
    """The row that the table starts on, below any title, and whether that row is a header."""
    shapes = {n: _shape(rows[n]) for n in islice(rows, _SAMPLE) if not is_blank(rows[n])}
    # A SurveyMonkey header can be mostly blank, and would pass for a title.
    for above, below in islice(pairwise(shapes), 5):
        if len(shapes[above]) > 1 and 0 in shapes[above] and _is_answer_types(rows, below):
            return above, True

    values = _value_columns(shapes.values())
    named = [n for n in shapes if column and plain_name(column) in map(plain_name, rows[n])]
    candidates = named[:3] or list(shapes)
    top = next((n for n in candidates if not _is_title(n, rows, shapes, values)), candidates[0])
    cells = [rows[top][place].strip() for place in shapes[top]]
    has_column = bool(named) or bool(matching(cells, column))
    if has_column or _is_header(cells, shapes[top], values):
        return top, True

    if values & shapes[top].keys() or any(cell.endswith((".", "!")) for cell in cells):
        # A row above that has a value in its place is a short row of data, and no title.
        with_values = (n for n, shape in shapes.items() if any(map(shape.get, values)))
        return min(top, next(with_values, top)), False
    raise SemattnError(
        f"Row {top} of {path} could be a header or an answer: {listed(cells)}. "
        f"Say which, with --header {top} or --header none. If it is a title, give the header's row."
    )


def _is_title(number: int, rows: Rows, shapes: dict[int, Shape], values: set[int]) -> bool:
    """It fills fewer cells than the table, or reads like "Exported:, 2024-01-31"."""
    cells, shape = rows[number], shapes[number]
    widths = sorted(map(len, shapes.values()))
    usual_width = widths[len(widths) * 3 // 4]
    if usual_width == 1:  # Over one column, a gap is all that shows a title.
        return number + 1 not in rows and any(map(is_heading, rows.get(number + 2, [])))

    below = next((n for n in shapes if n > number), None)
    if usual_width == 2 and list(shape) == [0, 1] and not shape[0] and below:
        # It is as wide as the table, so one sign is not enough.
        is_over_names = any(map(is_label, rows[below])) and not any(shapes[below].values())
        signs = [cells[0].rstrip().endswith(":"), shape[1], is_over_names]
        return sum(signs) > 1

    width = len(shape)
    if not cells[0] and len(cells) == usual_width:  # pandas leaves its index unnamed.
        width += 1
    is_note = any(re.search(r"^\s*\d|:\s*$", cell) for cell in cells)
    next_shape = shapes.get(number + 1, {})
    is_over_header = any(next_shape.get(column) is False for column in values)
    return width < usual_width and (is_note or is_over_header or width <= usual_width / 2)


def _is_header(cells: list[str], shape: Shape, values: set[int]) -> bool:
    """`cells` are a row's filled cells, and `values` the table's columns of numbers or dates."""
    if len(cells) > 1 and cells == [str(n) for n in range(len(cells))]:  # As pandas names columns.
        return True
    if over_values := values & shape.keys():
        return not all(shape[column] for column in over_values)
    one_word_each = values <= {0} and not re.search("[ ?？]", "".join(cells))
    return any(map(is_label, cells)) or sum(map(is_heading, cells)) > 1 or one_word_each


def _is_answer_types(rows: Rows, number: int) -> bool:
    """Whether it is the second row of a SurveyMonkey export. That row is blank under the ID and
    the dates, and gives each question's type or options, in the language of the survey."""
    cells = [cell.strip() for cell in rows[number]]
    if not cells or cells[0]:
        return False
    if "Open-Ended Response" in cells:
        return True
    first_filled = next((column for column, cell in enumerate(cells) if cell), 0)
    below = [rows[n][:first_filled] for n in _rows_below(rows, number)]
    has_id_and_dates = (
        bool(row and row[0].isdigit()) and sum(bool(_DATE.match(cell)) for cell in row) >= 2
        for row in below
    )
    return bool(below) and all(has_id_and_dates)


def header_end(rows: Rows, top: int, path: Path, may_ask: bool) -> int:
    """The header's last row. Survey tools add one or two rows of questions or of answer types."""
    below = _rows_below(rows, top)
    for number in below[:2]:
        if "".join(rows[number]).startswith('{"ImportId"'):  # Qualtrics ends its header so.
            return number
    if below and _is_answer_types(rows, below[0]):
        return below[0]

    end = top
    for place, number in enumerate(below[:-1][:2]):
        values = _value_columns([_shape(rows[n]) for n in below[place + 1 :]])
        continues = _continues_header(rows[number], rows[top], values)
        if continues is None and may_ask:
            cells = listed(cell for cell in rows[number] if cell.strip(_NOT_WORDS))
            raise SemattnError(
                f"Row {number} of {path} could be more of the header or an answer: {cells}. "
                f"Give the header's rows, with --header {top}-{number} or --header {top}-{end}."
            )
        if not continues:
            break
        end = number
    return end


def _continues_header(row: list[str], header: list[str], values: set[int]) -> bool | None:
    """None if it is in doubt. `values` are the columns that hold numbers or dates below it."""
    shape = _shape(row)
    if any(shape.values()):
        return False
    cells = [cell for cell in row if cell.strip(_NOT_WORDS)]
    headings = sum(map(is_heading, cells))
    only_headings = headings == len(cells)
    # Different words over two columns of values name them. "n/a" twice does not.
    names_values = len({row[column] for column in values & shape.keys()}) > 1
    is_lone_question = len(cells) == 1 and not is_label(cells[0])
    if names_values and headings:
        return True
    if values and only_headings and not is_lone_question:
        return True

    # Under a single name such as "comment", a question is taken to be an answer.
    may_go_on = len(header) > 1 or re.match(r"(?i)q\d", header[0])
    if names_values or (values and headings) or (cells and only_headings and may_go_on):
        return None
    return False
