"""Which format a user's file has, and its sheets of rows, with each cell as typed."""

import gzip
import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from semattn.errors import SemattnError
from semattn.extensions.inputs import delimited, limits, records
from semattn.extensions.inputs.decoding import Decoded, decode
from semattn.extensions.inputs.rows import NAMES_ROW, Rows, from_values

# The first bytes of each binary format. xlsx and ods files are zip archives.
_ZIP = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1"

JSON, PARQUET, PLAIN_TEXT, WORKBOOK = "JSON", "Parquet", "plain text", "workbook"
#: A text file whose rows split at least this regularly is a table, whatever its name.
_REGULAR = 0.9


@dataclass(frozen=True)
class Document:
    #: The sheets by name. A format with no sheets has one, named "".
    sheets: dict[str, Rows]
    #: One of the names above, or "" for delimited text.
    format: str
    #: What a text file was decoded to.
    decoded: Decoded | None = None
    #: For each sheet of a workbook, the rows that a filter or the user has hidden.
    hidden_rows: dict[str, set[int]] = field(default_factory=dict)
    has_uncomputed_formulas: bool = False

    @property
    def description(self) -> str:
        encoding = self.decoded.description if self.decoded else ""
        return ", ".join(filter(None, [self.format, encoding]))


def read(path: Path, encoding: str | None = None, column: str = "") -> Document:
    """Any supported file. Plain text is read as a table if it has this `column`."""
    try:
        content, name = _unpacked(path)
        if content.startswith((_ZIP, _XLS, _PARQUET)):
            if encoding:
                raise ValueError("it is no text file, so --encoding does not apply")
            return _read_binary(content)
        return _read_text(content, name, encoding, column)
    except Exception as error:  # Each format's library has errors of its own.
        reason = getattr(error, "strerror", None) or error
        raise SemattnError(f"Cannot read {path}: {reason}.") from None


def _unpacked(path: Path) -> tuple[bytes, str]:
    """The bytes and the lower-case name of a file, or of the file inside a .gz or a .zip."""
    name = path.name.lower()
    opened = gzip.open(path) if name.endswith(".gz") else path.open("rb")  # noqa: SIM115
    with opened as file:
        content = limits.read_limited(file)
    name = name.removesuffix(".gz")
    if not (name.endswith(".zip") and content.startswith(_ZIP)):
        return content, name
    archive = zipfile.ZipFile(io.BytesIO(content))
    folder_or_hidden = re.compile(r"/$|(^|/)\.")
    members = [member for member in archive.namelist() if not folder_or_hidden.search(member)]
    if len(members) != 1:
        raise ValueError("it does not hold exactly one file. Unpack the one to read")
    return limits.read_limited(archive.open(members[0])), members[0].lower()


def _read_binary(content: bytes) -> Document:
    if content.startswith(_PARQUET):
        return Document(records.read_parquet(content), PARQUET)

    from semattn.extensions.inputs import workbooks  # Its libraries are slow to import.

    sheets = (
        workbooks.read_xls(content) if content.startswith(_XLS) else workbooks.read_zip(content)
    )
    return Document(
        {name: from_values(sheet.shown_rows(), first=1) for name, sheet in sheets.items()},
        WORKBOOK,
        hidden_rows={name: sheet.hidden_row_numbers() for name, sheet in sheets.items()},
        has_uncomputed_formulas=any(sheet.has_uncomputed_formulas for sheet in sheets.values()),
    )


def _read_text(content: bytes, name: str, encoding: str | None, column: str) -> Document:
    is_json_document = name.endswith(".json")
    if content.count(b"{" if is_json_document else b"\n") > limits.MAX_LINES:
        raise ValueError(f"it is over the limit of {limits.MAX_ROWS:,} rows. Split it")
    decoded = decode(content, encoding)
    text = decoded.text

    if name.endswith((".json", ".jsonl", ".ndjson")) or re.match(r'[\s\[]*\{\s*"', text):
        return Document(records.read_json(text, is_json_document), JSON, decoded)
    if re.match(r"(?i)\s*<(\?xml|!doctype|html|table|meta)", text):
        raise ValueError("it is HTML or XML. Open it in a spreadsheet, and save it as .xlsx")
    if declared := re.match(r'"?sep=(.)"?(?=\n)', text):  # Excel's own way to name the separator.
        return Document({"": delimited.split(text[declared.end() :], declared[1])}, "", decoded)

    separator, regularity = delimited.likeliest_separator(text)
    if name.endswith((".csv", ".tsv")) or regularity > _REGULAR or _has_column(text, column):
        return Document({"": delimited.split(text, separator)}, "", decoded)
    return Document({"": _plain_lines(text)}, PLAIN_TEXT, decoded)


def _has_column(text: str, column: str) -> bool:
    first_cells = re.split(r'\s*[\t,;|"\n]\s*', text[:5000].lower())
    return bool(column) and column.strip().lower() in first_cells


def _plain_lines(text: str) -> Rows:
    """One column, which we name "text"."""
    if not text.strip():
        return {}
    lines = text.rstrip("\n").split("\n")
    body = ([line] if line.strip() else [] for line in lines)
    return from_values([["text"], *body], first=NAMES_ROW)
