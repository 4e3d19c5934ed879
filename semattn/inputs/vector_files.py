"""GloVe and word2vec files: text with or without a header, or word2vec's binary; gzipped or not."""

import gzip
import itertools
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from semattn.errors import SemattnError
from semattn.progress import progress

type Entry = tuple[bytes, np.ndarray]


def read_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    """The words, and a row for each. Where a word is repeated, its first vector counts."""
    found: dict[str, np.ndarray] = {}
    try:
        with path.open("rb") as raw:
            zipped = raw.peek(2)[:2] == b"\x1f\x8b"
            file: IO[bytes] = gzip.GzipFile(fileobj=raw) if zipped else raw  # type: ignore[assignment]
            for word, vector in progress(_entries(file), f"Reading {path.name}"):
                found.setdefault(word.decode(errors="replace"), vector)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise SemattnError(f"{path} is not a whole GloVe or word2vec file: {error}.") from None
    if not found:
        raise SemattnError(f"{path} holds no word vectors.")
    return list(found), np.stack(list(found.values()))


def _entries(file: IO[bytes]) -> Iterator[Entry]:
    first = file.readline().removeprefix(b"\xef\xbb\xbf")
    if first.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ValueError("it is saved as UTF-16, and must be UTF-8")
    fields = first.split()
    if len(fields) != 2 or not all(field.isdigit() for field in fields):
        yield from _text(itertools.chain([first], file), size=0, start=1)
        return
    count, size, start = int(fields[0]), int(fields[1]), file.tell()
    sample = file.read(64 + 4 * size).partition(b" ")[2][: 2 * size]
    file.seek(start)
    is_text = sample.isascii() and all(byte >= 32 or byte in b"\t\r\n" for byte in sample)
    seen = 0
    for entry in _text(iter(file), size, start=2) if is_text else _binary(file, count, size):
        seen += 1
        yield entry
    if seen < count:
        raise ValueError(f"its header promises {count} words, and it ends after {seen}")


def _text(lines: Iterator[bytes], size: int, start: int) -> Iterator[Entry]:
    for number, line in enumerate(lines, start):
        if not (fields := line.split()):
            continue
        size = size or len(fields) - 1
        try:  # Count from the end, because a few of GloVe's words hold spaces.
            vector = np.array(fields[-size:], dtype=np.float32)
        except ValueError:
            vector = np.empty(0, dtype=np.float32)
        if not 0 < size == len(vector) < len(fields) or not np.isfinite(vector).all():
            raise ValueError(f"line {number} is not a word followed by {size or 'its'} numbers")
        yield b" ".join(fields[:-size]), vector


def _binary(file: IO[bytes], count: int, size: int) -> Iterator[Entry]:
    for _ in range(count):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        if len(values := file.read(4 * size)) < 4 * size:
            return
        yield bytes(word).replace(b"\n", b""), np.frombuffer(values, "<f4")
