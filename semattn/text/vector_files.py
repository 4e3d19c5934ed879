"""GloVe and word2vec files: text with or without a header, or word2vec's binary; gzipped or not."""

import codecs
import gzip
import itertools
import statistics
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from semattn.errors import SemattnError
from semattn.progress import progress

type Entry = tuple[bytes, np.ndarray]


def read_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    """The words, and a row for each. Where a word is repeated, its first vector counts."""
    found: dict[str, np.ndarray] = {}
    try:
        with path.open("rb") as raw:
            is_gzipped = raw.peek(2).startswith(b"\x1f\x8b")
            file = gzip.GzipFile(fileobj=raw) if is_gzipped else raw
            for word, vector in progress(_entries(file), f"Reading {path.name}"):
                # Both formats are UTF-8, but word2vec may cut a long word inside a character.
                found.setdefault(word.decode(errors="replace"), vector)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise SemattnError(
            f"{path} is not a whole GloVe or word2vec file in UTF-8: {error}."
        ) from None
    if not found:
        raise SemattnError(f"{path} holds no word vectors.")
    return list(found), np.stack(list(found.values()))


def _entries(file: BufferedIOBase) -> Iterator[Entry]:
    first = file.readline().removeprefix(codecs.BOM_UTF8)
    fields = first.split()
    has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
    if not has_header:
        yield from _text(itertools.chain([first], file), size=0, start=1)
        return
    count, size = map(int, fields)
    is_text = _has_text_numbers(file, size)
    entries = _text(file, size, start=2) if is_text else _binary(file, count, size)
    seen = 0
    for entry in entries:
        seen += 1
        yield entry
    if seen < count:
        raise ValueError(f"its header promises {count} words, and it ends after {seen}")


def _has_text_numbers(file: BufferedIOBase, size: int) -> bool:
    """Whether the first vector is written out, and not binary. The file is left where it was."""
    start = file.tell()
    _, _, after_word = file.read(64 + 4 * size).partition(b" ")
    file.seek(start)
    return all(32 <= byte < 128 or byte in b"\t\r\n" for byte in after_word[: 2 * size])


def _text(lines: Iterator[bytes], size: int, start: int) -> Iterator[Entry]:
    """A `size` of 0 is taken from the first lines. `start` is the first line's number."""
    first = list(itertools.islice(lines, 10))
    counts = [_numbers_at_the_end(line.split()[1:]) for line in first if line.split()]
    size = size or statistics.mode(counts or [0])
    for number, line in enumerate(itertools.chain(first, lines), start):
        if not (fields := line.split()):
            continue
        try:  # Count from the end, because a few of GloVe's words hold spaces.
            vector = np.array(fields[-size:], dtype=np.float32)
        except ValueError:
            vector = np.empty(0, dtype=np.float32)
        if not 0 < size == len(vector) < len(fields) or not np.isfinite(vector).all():
            raise ValueError(f"line {number} is not a word followed by {size or 'its'} numbers")
        yield b" ".join(fields[:-size]), vector


def _numbers_at_the_end(fields: list[bytes]) -> int:
    """A word may hold a space, so not all of its line's other fields need be numbers."""
    for count, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields)


def _binary(file: BufferedIOBase, count: int, size: int) -> Iterator[Entry]:
    for _ in range(count):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        if len(values := file.read(4 * size)) < 4 * size:
            return
        yield bytes(word).replace(b"\n", b""), np.frombuffer(values, "<f4")
