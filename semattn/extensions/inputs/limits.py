"""How much of a user's file is read, so that a huge one is refused before it fills the memory."""

from typing import Protocol

MAX_BYTES = 200_000_000
MAX_ROWS = 200_000
#: A row may take several lines, or several JSON objects. More than this are not even parsed.
MAX_LINES = 10 * MAX_ROWS
MAX_FIELDS = 1000


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def read_limited(file: Readable, times: int = 1) -> bytes:
    """All of a file, unless it has more than this many `times` the limit of bytes."""
    content = file.read(times * MAX_BYTES + 1)
    if len(content) > times * MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 10**6} MB. Split it")
    return content
