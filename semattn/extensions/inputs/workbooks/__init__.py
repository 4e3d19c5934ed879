"""A workbook's visible sheets.

calamine reads the cells of xlsx and ods files, and the modules of those names add what it leaves
out. It opens an xls file by building every sheet's whole grid, so xlrd reads that format.
"""

import io
import zipfile

import python_calamine as calamine

from semattn.extensions.inputs import limits
from semattn.extensions.inputs.workbooks import ods, xlsx
from semattn.extensions.inputs.workbooks.sheet import Merge, Sheet

#: XML is wordy, so a part may unpack to this many times the limit on a file's bytes.
_XML_GROWTH = 5


def read_zip(content: bytes) -> dict[str, Sheet]:
    """An xlsx or ods file. Its extent is checked before calamine takes memory for it."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = {
        name: limits.read_limited(archive.open(name), _XML_GROWTH)
        for name in archive.namelist()
        if name.endswith((".xml", ".rels"))
    }
    if "content.xml" in parts:
        layouts = ods.layouts(parts["content.xml"])
        return _with_cells(layouts, content, knows_merges=False)
    sheets = _with_cells(xlsx.layouts(parts), content, knows_merges=True)
    xlsx.restore_cells(sheets, parts, content)
    return sheets


def read_xls(content: bytes) -> dict[str, Sheet]:
    from semattn.extensions.inputs.workbooks import (
        xls,  # The format is rare, so xlrd waits until it is met.
    )

    return xls.read(content)


def _with_cells(layouts: dict[str, Sheet], content: bytes, knows_merges: bool) -> dict[str, Sheet]:
    """The visible sheets, with their cells, and their merges if calamine reads the format's."""
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {}
    for about in book.sheets_metadata:
        if about.visible != calamine.SheetVisibleEnum.Visible:
            continue
        cells = book.get_sheet_by_name(about.name)
        sheet = sheets[about.name] = layouts.get(about.name, Sheet())
        sheet.rows = list(cells.to_python(skip_empty_area=False))
        for (top, left), (bottom, _) in (knows_merges and cells.merged_cell_ranges) or ():
            sheet.merges.append(Merge(top, bottom, left))
    return sheets
