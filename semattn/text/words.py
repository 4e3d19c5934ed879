"""A text's words and sentences, with no parser. English words are nearly always spaCy's."""

import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

#: Thai, Lao, kana and Chinese characters, which are written with no spaces between words.
UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"


class Word(NamedTuple):
    """A word as it was typed: `text[start:end]` of the text that it came from."""

    text: str
    start: int
    end: int


_CLITIC = r"(?:n['’]t|['’](?:s|m|re|ve|d|ll))\b"
#: A letter or a digit, or a combining mark, as accents and the vowels of Indic scripts are.
_LETTER = rf"(?:(?!{UNSPACED})[\w\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u0900-\u0dff])"
#: A soft hyphen or a joiner, which lies unseen inside a word.
_UNSEEN = r"\u00ad\u200c\u200d\u2060"
#: What follows an emoji and is part of it: a style, a keycap, a skin tone or a region's tag.
_MODIFIER = r"[\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]"
_WORD = re.compile(
    rf"""(?P<unspaced>{UNSPACED}+)
    | (?:https?://|www\.)\S*[\w/] | [\w.+-]{{1,64}}@\w+(?:\.\w+)+ | @\w+ | &\#?\w{{1,8}};
    | \b(?:[a-z]\.){{2,}} | \b(?:mr|mrs|ms|dr|st|inc|corp|co|jr|vs)\.
    | \d+(?:[.,:/]\d+)+ | \d{_MODIFIER}+ | (?<=\w){_CLITIC}
    | \b(?:do|does|did|is|was|are|were|has|have|had|ca|wo|could|would|should)(?=nt\b)
    | {_LETTER}(?:(?!{_CLITIC})(?:{_LETTER}|['’&{_UNSEEN}](?={_LETTER})))*
    | \.{{2,}} | -{{2,}} | [\U0001f1e6-\U0001f1ff]{{2}} | \S(?:{_MODIFIER}|\u200d\S)*""",
    re.VERBOSE | re.IGNORECASE,
)
_SPACE = re.compile(r"\s+")
#: What begins an item of a list: a bullet, or a number or a letter with its mark.
_ITEM = re.compile(r"(?:[-*•–]|\(?(?:\d{1,3}(?:\.\d{1,2})*|[a-z])[.)])\s+")


def repaired(text: str) -> str:
    """Half of an emoji, as a cut post may end in, becomes U+FFFD. No tokenizer accepts it."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def split(text: str) -> list[Word]:
    """Words and marks. "didn't" is "did" and "n't", but "cannot", a link, an @name or a flag is
    one word. Where a script has no spaces, ICU's dictionaries find the words."""
    words = []
    for found in _WORD.finditer(text):
        start = found.start()
        for word in _segments(found[0]) if found["unspaced"] else [found[0]]:
            words.append(Word(word, start, start := start + len(word)))
    return words


def _segments(run: str) -> list[str]:
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))


def split_sentences(text: str, words: list[Word]) -> list[int]:
    """The index of each sentence's first word. Unicode's rules find the ends of sentences. We pass
    over those at a wrapped line, and after a list's number, an initial or a word such as "Dr."."""
    from icu4py.breakers import SentenceBreaker

    unwrapped = _SPACE.sub(_unwrapped, text)
    starts = set(accumulate(map(len, SentenceBreaker(unwrapped, "und"))))
    firsts = [0]
    for i, (last, word) in enumerate(pairwise(words), 1):
        is_abbreviation = last.text.endswith(".") and last.text[0].isalpha()
        is_initial = last.text == "." and len(name := words[i - 2].text) == 1 and name.isupper()
        is_number = _ITEM.fullmatch(text, words[firsts[-1]].start, word.start)
        begins_block = "\n" in unwrapped[last.end : word.start]
        is_inside = is_abbreviation or is_initial or is_number
        if begins_block or (word.start in starts and not is_inside):
            firsts.append(i)
    return firsts


def _unwrapped(space: re.Match[str]) -> str:
    """A line break counts only after a blank line, or before an item of a list."""
    breaks = len(f".{space[0]}.".splitlines()) - 1
    counts = breaks > 1 or (breaks == 1 and _ITEM.match(space.string, space.end()))
    return ("\n" if counts else " ") * len(space[0])


def replaced(text: str, parts: Iterable[Word], others: Iterable[str] | None = None) -> str:
    """The text without these words or sentences, or with `others` in their places. All the rest
    stays as it was typed, but two words that only a mark kept apart get a space between them."""
    new = dict.fromkeys(parts, "") if others is None else dict(zip(parts, others, strict=True))
    for part in sorted(new, key=lambda part: -part.start):
        before, after = text[: part.start], text[part.end :]
        if new[part]:
            text = f"{before.rstrip()} {new[part]} {after.lstrip()}"
        elif before[-1:].isalnum() and after[:1].isalnum() and not part.text[0].isalnum():
            text = f"{before} {after}"
        else:
            text = before + (after.lstrip() if before[-1:].isspace() else after)
    return text.strip()
