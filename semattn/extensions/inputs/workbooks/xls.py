"""The xls format of Excel 2003 and earlier."""

import io
from datetime import time
from typing import Any

import xlrd

from semattn.extensions.inputs.workbooks.sheet import Merge, Sheet, check_extent, with_leading_zeros

#: An encrypted xlsx file is stored in the same kind of container, under this name.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read(content: bytes) -> dict[str, Sheet]:
    """The visible sheets. A row is only as long as its last cell, so a stray one costs little."""
    if _ENCRYPTED in content:
        raise ValueError("it is protected by a password. Save a copy without one")
    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,  # Many exporters leave harmless faults in the container.
        logfile=io.StringIO(),
    )
    return {sheet.name: _sheet(book, sheet) for sheet in book.sheets() if not sheet.visibility}


def _sheet(book: Any, sheet: Any) -> Sheet:
    filled = {
        (row, column): _value(book, sheet, row, column)
        for row in range(sheet.nrows)
        for column, kind in enumerate(sheet.row_types(row))
        if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)
    }
    height = 1 + max((row for row, _ in filled), default=-1)
    width = 1 + max((column for _, column in filled), default=-1)
    check_extent(height, width, len(filled))
    return Sheet(
        rows=[[filled.get((row, column), "") for column in range(width)] for row in range(height)],
        merges=[Merge(top, below - 1, left) for top, below, left, _ in sheet.merged_cells],
        hidden=[range(row, row + 1) for row, about in sheet.rowinfo_map.items() if about.hidden],
    )


def _value(book: Any, sheet: Any, row: int, column: int) -> Any:
    kind, value = sheet.cell_type(row, column), sheet.cell_value(row, column)
    if kind == xlrd.XL_CELL_NUMBER:
        style = book.xf_list[sheet.cell_xf_index(row, column)]
        number_format = book.format_map[style.format_key].format_str
        return with_leading_zeros(value, number_format or "")
    if kind == xlrd.XL_CELL_DATE:
        return _date_or_time(value, book.datemode)
    if kind == xlrd.XL_CELL_BOOLEAN:
        return bool(value)
    if kind == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code[value]
    return value


def _date_or_time(days: float, date_mode: int) -> Any:
    try:
        moment = xlrd.xldate_as_datetime(days, date_mode)
    except OverflowError:  # A large number, in a cell that was formatted for dates.
        return days
    if 0 <= days < 1:
        return moment.time()
    return moment.date() if moment.time() == time() else moment
