"""What calamine does not tell of an ods file: its extent, merged cells and hidden rows."""

from xml.parsers import expat

from semattn.extensions.inputs.workbooks.sheet import Merge, Sheet, check_extent

type Attributes = dict[str, str]


def layouts(xml: bytes) -> dict[str, Sheet]:
    """The sheets by name, still without their cells."""
    scanner = _Scanner()
    parser = expat.ParserCreate()
    parser.StartElementHandler = scanner.start
    parser.Parse(xml, True)
    return scanner.sheets


class _Scanner:
    """Follows the place of each cell. The format gives no addresses, and writes a run of equal
    rows or cells once, with a count."""

    def __init__(self) -> None:
        self.sheets: dict[str, Sheet] = {}
        self._start_sheet(Sheet())

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self._cell(attributes)
        elif tag == "table:table-row":
            self._row(attributes)
        elif tag == "table:table":
            self._start_sheet(self.sheets.setdefault(attributes.get("table:name", ""), Sheet()))

    def _start_sheet(self, sheet: Sheet) -> None:
        self.sheet = sheet
        #: The rows that the current element stands for, and the next cell's column.
        self.rows = range(0)
        self.column = 0
        #: How far the filled cells reach, and how many the file spells out.
        self.width = 0
        self.filled = 0

    def _row(self, attributes: Attributes) -> None:
        count = int(attributes.get("table:number-rows-repeated", 1))
        self.rows = range(self.rows.stop, self.rows.stop + count)
        self.column = 0
        if attributes.get("table:visibility") in ("collapse", "filter"):
            self.sheet.hidden.append(self.rows)

    def _cell(self, attributes: Attributes) -> None:
        height = int(attributes.get("table:number-rows-spanned", 1))
        if height > 1:
            top = self.rows.start
            self.sheet.merges.append(Merge(top, top + height - 1, self.column))
        self.column += int(attributes.get("table:number-columns-repeated", 1))
        if "office:value-type" in attributes or "table:formula" in attributes:
            self.filled += 1
            self.width = max(self.width, self.column)
            check_extent(self.rows.stop, self.width, self.filled)
