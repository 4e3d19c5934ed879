"""What calamine does not tell of an xlsx file: its extent, hidden rows, errors and formats."""

import io
import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from semattn.extensions.inputs.workbooks.sheet import Sheet, check_extent, with_leading_zeros

# Searching a sheet's XML is several times faster than parsing it. Some writers prefix each tag.
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*><(?:\w+:)?[vfi]')
_BARE_FORMULA = re.compile(rb'<c(?![^>]* t="str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>')
_ROW = re.compile(rb"<(?:\w+:)?row\b([^>]*)>")
_ROW_NUMBER = re.compile(rb'\br="(\d+)"')
_HIDDEN = re.compile(rb'hidden="(?:1|true)"')
_PADDED_FORMAT = re.compile(rb'formatCode="00+"')
_USED_FORMAT = re.compile(rb'xf numFmtId="(\d+)"')
#: The built-in date formats of Excel's Chinese, Japanese and Korean editions.
_EAST_ASIAN_DATES = {*range(27, 32), 36, *range(50, 55), 57, 58}


def layouts(parts: dict[str, bytes]) -> dict[str, Sheet]:
    """The sheets by name, still without their cells."""
    for xml in parts.values():
        _check_extent(xml)
    return {
        name: Sheet(
            hidden=_hidden_rows(xml),
            has_uncomputed_formulas=b"<f" in xml and bool(_BARE_FORMULA.search(xml)),
        )
        for name, xml in _sheet_parts(parts).items()
    }


def _sheet_parts(parts: dict[str, bytes]) -> dict[str, bytes]:
    """Each sheet's XML, by the sheet's name."""
    by_file = {PurePosixPath(path).name.lower(): xml for path, xml in parts.items()}
    if "workbook.xml" not in by_file:  # calamine reads it as xlsb, or says what is wrong.
        return {}
    links = ElementTree.fromstring(by_file["workbook.xml.rels"])
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name.lower() for link in links}
    found = {}
    for sheet in ElementTree.fromstring(by_file["workbook.xml"]).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        found[sheet.get("name", "")] = by_file.get(files.get(link, ""), b"")
    return found


def _check_extent(xml: bytes) -> None:
    cells = _FILLED_CELL.findall(xml)
    if not cells:
        return
    columns = {letters for letters, _ in cells}
    last_column = max(columns, key=lambda letters: (len(letters), letters))
    width = 0
    for letter in last_column:
        width = 26 * width + letter - ord("A") + 1
    _, last_row = cells[-1]
    check_extent(int(last_row), width, len(cells))


def _hidden_rows(xml: bytes) -> list[range]:
    if not _HIDDEN.search(xml):
        return []
    found = []
    number = 0
    for attributes in _ROW.findall(xml):
        given = _ROW_NUMBER.search(attributes)
        number = int(given[1]) if given else number + 1
        if _HIDDEN.search(attributes):
            found.append(range(number - 1, number))
    return found


def restore_cells(sheets: dict[str, Sheet], parts: dict[str, bytes], content: bytes) -> None:
    """Put back errors such as #N/A, an ID's leading zeros, and East Asian dates. openpyxl is
    slow, so it reads only a file that has one of them."""
    styles = parts.get("xl/styles.xml", b"")
    has_dates = _EAST_ASIAN_DATES.intersection(map(int, _USED_FORMAT.findall(styles)))
    has_errors = any(b' t="e"' in xml for xml in parts.values())
    if not (has_dates or has_errors or _PADDED_FORMAT.search(styles)):
        return

    import openpyxl

    with suppress(TypeError, AttributeError):  # openpyxl fails on some styles, and on charts.
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for name, sheet in sheets.items():
            if not sheet.rows:
                continue
            styled = book[name].iter_rows(max_row=len(sheet.rows), max_col=len(sheet.rows[0]))
            for row, cells in zip(sheet.rows, styled, strict=False):
                for column, cell in enumerate(cells):
                    row[column] = _restored(row[column], cell, book.epoch)


def _restored(value: Any, cell: Any, epoch: Any) -> Any:
    if cell.data_type == "e":
        return cell.value
    if type(value) not in (int, float):
        return value
    if cell.style_array.numFmtId in _EAST_ASIAN_DATES:
        from openpyxl.utils.datetime import from_excel

        return from_excel(value, epoch).date()
    return with_leading_zeros(value, cell.number_format or "")
