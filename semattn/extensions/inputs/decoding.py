"""Bytes as text. No other module detects an encoding."""

import re
from typing import NamedTuple

import chardet


class Decoded(NamedTuple):
    text: str
    encoding: str

    @property
    def description(self) -> str:
        """The encoding in words, with a sample from where a wrong one would show."""
        is_unicode = "utf" in self.encoding.lower()
        telling = re.search("\ufffd" if is_unicode else "[^\0-\x7f]", self.text)
        if not telling:
            return self.encoding if is_unicode else "ASCII"
        start = max(0, telling.end() - 30)
        sample = self.text[start : start + 60]
        return f"{self.encoding}, which gives {sample!r}; --encoding sets another"


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """The text, with Unix line ends, and its encoding, which is detected unless it is given."""
    if not encoding:
        encoding = chardet.detect(
            content,
            max_bytes=max(1, len(content)),
            prefer_superset=True,
            exclude_encodings=["utf-7", "hz"],  # Ordinary ASCII can pass for either.
        )["encoding"]
    if not encoding:
        raise ValueError("it is not text or a known table. If it is text, give its --encoding")
    text = content.decode(encoding, "replace")
    text = text.strip("\ufeff\x1a")  # A byte order mark, and DOS's mark for the end of a file.
    return Decoded(re.sub(r"\r+\n?", "\n", text), encoding)
