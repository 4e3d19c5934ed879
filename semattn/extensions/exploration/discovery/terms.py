"""The words that may name a topic, in whatever language each text is."""

import html
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import Stemmer
import stopwordsiso

from semattn.text.resources import NEGATIONS, stop_words
from semattn.text.summaries import is_content, term
from semattn.text.words import UNSPACED, Word, split

#: The commonest negations of other languages, which their lists count as stop words.
NEGATORS = NEGATIONS | {"nicht", "kein", "keine", "pas", "nunca", "non", "não", "niet", "не", "不"}
#: A language counts if it is the clear winner in this share of the texts.
LEAST_SHARE = 0.02


class Term(NamedTuple):
    word: Word
    #: As a label shows it, and what its inflections have in common. A stop word has no stem.
    shown: str
    stem: str


@cache
def _listing() -> dict[str, list[str]]:
    """For each stop word, the languages that have it."""
    found: dict[str, list[str]] = {}
    for language in sorted(stopwordsiso.langs()):
        for word in stopwordsiso.stopwords(language):
            found.setdefault(word, []).extend([language] * word.isalpha())
    return found


def languages(texts: Sequence[Sequence[Word]]) -> list[str]:
    """Each text's language is the one with the most stop words in it. A short text often fits
    several, so the choice is among those that are common in all the texts, the commonest first."""
    votes = [Counter(c for w in words for c in _listing().get(term(w.text), ())) for words in texts]
    tops = (each.most_common(2) for each in votes)
    wins = Counter(top[0][0] for top in tops if top and top[0][1] > (top[1:] or [("", 0)])[0][1])
    least = LEAST_SHARE * wins.total()
    common = [code for code, count in wins.most_common() if count >= least] or ["en"]
    return [max(common, key=each.__getitem__) for each in votes]


def has_foreign_stop_words(words: Sequence[str]) -> bool:
    """Whether one language has two stop words among these, and more than English has."""
    votes = Counter(code for word in {*words} if word[1:] for code in _listing().get(word, ()))
    english = len({*words} & stop_words())
    return any(count > max(1, english) for code, count in votes.items() if code != "en")


@cache
def _rules(language: str) -> tuple[frozenset[str], Callable[[str], str]]:
    stop = stop_words() if language == "en" else frozenset(stopwordsiso.stopwords(language))
    try:
        return stop - NEGATORS, Stemmer.Stemmer(language).stemWord
    except KeyError:  # Snowball has no stemmer for it.
        return stop - NEGATORS, str


def _joined(text: str) -> list[Word]:
    """A text's words, with "wi-fi" as one."""
    words: list[Word] = []
    for word in split(text):
        last = words[-1] if words else Word("", -1, -1)
        inside = re.fullmatch(r"\w-\w", text[max(0, word.start - 1) : word.start + 2])
        after = last.text[1:] and last.text[-1] == "-" and last.text[-2].isalnum()
        if last.end == word.start and (inside or after) and len(last.text) < 40:
            words[-1] = Word(last.text + word.text, last.start, word.end)
        else:
            words.append(word)
    return words


@cache
def _forms(word: str, language: str) -> tuple[str, str]:
    shown, (stop, stemmer) = term(word), _rules(language)
    if shown in NEGATORS:
        return shown, shown
    if re.match(UNSPACED, shown):  # Its script tells its language, and one kana is no word.
        lists = {"zh", "ja", "th"}.intersection(_listing().get(shown, ()))
        return shown, "" if lists or re.fullmatch("[\u3040-\u309f]{1,2}", shown) else shown
    names = is_content(word) or (shown in stop_words() and language != "en")
    is_markup = html.unescape(word) != word or "@" in word or shown in ("rt", "amp")
    is_noise = shown in stop or len(shown) > 40 or not any(map(str.isalpha, shown))
    return shown, "" if is_markup or is_noise or not names else stemmer(shown.replace("-", ""))


def read(texts: Sequence[str]) -> list[list[Term]]:
    words = [_joined(text) for text in texts]
    return [
        [Term(word, *_forms(word.text, language)) for word in own]
        for own, language in zip(words, languages(words), strict=True)
    ]


def stems(texts: Sequence[Sequence[Term]]) -> list[frozenset[str]]:
    return [frozenset(term.stem for term in own if term.stem) for own in texts]


def uses(texts: Sequence[frozenset[str]], phrases: Sequence[frozenset[str]]) -> np.ndarray:
    """[texts, phrases]: whether a text has all the stems of a phrase."""
    found = [[bool(phrase) and phrase <= text for phrase in phrases] for text in texts]
    return np.array(found, dtype=bool).reshape(len(texts), len(phrases))


def is_vague(word: str) -> bool:
    """Whether a long list of English stop words has it, as it has "thing" and "sometimes"."""
    return "en" in _listing().get(word, ())
