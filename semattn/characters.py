"""Characters that need care, wherever a user's text is read or shown."""

import unicodedata

#: Thai, Lao, kana and Chinese characters, which are written with no spaces between words.
UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"


def repaired(text: str) -> str:
    """Half of an emoji, as a cut post may end in, becomes U+FFFD. No tokenizer accepts it."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """Line breaks become spaces, and other control characters show as escapes."""
    return "".join(
        c if unicodedata.category(c) not in ("Cc", "Cs") else " " if c.isspace() else ascii(c)[1:-1]
        for c in text
    )
