"""Keywords and a short label for each topic."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import combinations
from math import log

import numpy as np

from semattn.extensions.encoders.joint import Encoder
from semattn.extensions.exploration.discovery.terms import NEGATORS, Term, is_vague
from semattn.extensions.exploration.privacy import masked
from semattn.extensions.inputs.columns import unique_names
from semattn.text.vectors import unit
from semattn.text.words import UNSPACED

KEYWORDS, CANDIDATES = 8, 10
#: A phrase may name a topic only if this share of its texts use it, and a smaller share of the
#: other texts than `SUBJECT`. More than that use what the question itself is about.
SUPPORT, SUBJECT = 0.1, 0.15
#: A label's worth is its cosine with its topic, less RIVAL times that with the nearest other.
#: A second phrase must add WORTH_ADDING.
RIVAL, WORTH_ADDING = 0.3, 0.08
PARTICLES = "up", "down", "out", "off"


@dataclass
class Phrase:
    """All the inflections of one, with the rows of a topic that use any."""

    stems: tuple[str, ...]
    shown: str
    texts: frozenset[int]
    share: float
    #: The share of the other topics' rows that use it.
    elsewhere: float = 0

    @property
    def is_keyword(self) -> bool:
        return sum(stem not in NEGATORS and stem not in PARTICLES for stem in self.stems) == 1


def phrases(terms: Sequence[Term]) -> Iterator[tuple[tuple[str, ...], str]]:
    """The stems and the wording of each run of up to three words that starts and ends on a content
    word. A run keeps the negation before it, and the particle after it, as in "not top up"."""
    shown = [*(term.shown for term in terms), ""]
    for i in (i for i, term in enumerate(terms) if term.stem and shown[i - 1] not in NEGATORS):
        for j in range(i, min(i + 3, len(terms))):
            if not (terms[j].stem or (shown[j].isalpha() and shown[j] not in ("rt", "amp"))):
                break
            if terms[j].stem and shown[j] not in NEGATORS:
                particle = [shown[j + 1]] * (shown[j + 1] in PARTICLES)
                stems = [term.stem for term in terms[i : j + 1] if term.stem]
                yield (*stems, *particle), " ".join(shown[i : j + 1] + particle)


def distinctive(
    terms: Sequence[Sequence[Term]], topics: Sequence[dict[int, int]]
) -> list[list[Phrase]]:
    """Each topic's phrases, best first: the count of rows that hold one, times its IDF. A topic
    is given as how many of its rows hold each text."""
    found, everywhere = [], Counter[tuple[str, ...]]()
    for copies in topics:
        users, wordings = defaultdict(set), Counter[tuple[tuple[str, ...], str]]()
        for i, count in copies.items():
            for stems, shown in phrases(terms[i]):
                users[stems].add(i)
                wordings[stems, shown] += count
        usual = dict(sorted(wordings, key=lambda w: (wordings[w], -len(w[1]), w[1])))
        rows = {stems: sum(map(copies.__getitem__, own)) for stems, own in users.items()}
        everywhere.update(rows)
        found.append((rows, usual, users, sum(copies.values())))
    total, ranked = sum(size for *_, size in found), []
    for rows, usual, users, size in found:
        least = min(2, max(rows.values(), default=0))
        worth = {s: n * log(1 + total / everywhere[s]) for s, n in rows.items() if n >= least}
        best = sorted(worth, key=lambda stems: (-worth[stems], stems))
        shares = {
            s: (rows[s] / size, (everywhere[s] - rows[s]) / max(total - size, 1)) for s in best
        }
        ranked.append([Phrase(s, _tight(usual[s]), frozenset(users[s]), *shares[s]) for s in best])
    return ranked


def _tight(words: str) -> str:
    return re.sub(f"(?<={UNSPACED}) (?={UNSPACED})", "", words)


def keywords(ranked: Sequence[Phrase]) -> list[str]:
    return [phrase.shown for phrase in ranked if phrase.is_keyword][:KEYWORDS]


def shortlist(ranked: Sequence[Phrase], asked: Set[str] = frozenset()) -> list[Phrase]:
    """The phrases that could be labels. `asked` has the stems of the question."""
    common = [
        phrase
        for phrase in ranked
        if phrase.share >= SUPPORT and phrase.elsewhere < SUBJECT
        if not {*phrase.stems} <= asked | NEGATORS and not is_vague(phrase.shown)
    ]
    single, longer = ([p for p in common if p.is_keyword == flag] for flag in (True, False))
    return single[:CANDIDATES] + longer[:CANDIDATES]


def label(
    options: Sequence[Phrase], vectors: np.ndarray, centres: np.ndarray, own: int, taken: set[str]
) -> str:
    """One phrase, as respondents wrote it. A topic with two subjects may get two."""

    def name(chosen: list[int]) -> str:
        return ", ".join(options[i].shown for i in chosen)

    def worth(chosen: list[int]) -> float:
        cosines = centres @ unit(vectors[chosen].sum(axis=0))
        rival = np.delete(cosines, own).max(initial=0)
        return float(cosines[own] - RIVAL * rival - WORTH_ADDING * len(chosen))

    letters = ["".join(phrase.stems) for phrase in options]  # "top up" is "top-up" too.
    pairs = [
        [i, j]
        for i, j in combinations(range(len(options)), 2)
        if not any(s in letters[b] for a, b in ((i, j), (j, i)) for s in options[a].stems)
    ]
    others = [{*each.split(", ")} for each in taken]
    tried = [[i] for i in range(len(options))] + pairs
    fresh = [chosen for chosen in tried if {*name(chosen).split(", ")} not in others]
    return name(max(fresh, key=worth, default=[]))


def quoted(text: str, taken: set[str]) -> str:
    """An example stands in for a label."""
    line = " ".join(re.sub(r"(https?:|www\.|@)\S+", "", masked(html.unescape(text))).split()) or "…"
    return unique_names([*taken, f"“{line if len(line) <= 40 else f'{line[:39]}…'}”"])[-1]


def name_topics(
    ranked: Sequence[Sequence[Phrase]],
    examples: Sequence[str],
    centres: np.ndarray,
    encode: Encoder,
    asked: Set[str] = frozenset(),
) -> list[str]:
    shortlists = [shortlist(each, asked) for each in ranked]
    wanted = sorted({phrase.shown for each in shortlists for phrase in each})
    vectors, names = dict(zip(wanted, unit(encode(wanted)), strict=True)), dict[str, None]()
    for own, (options, example) in enumerate(zip(shortlists, examples, strict=True)):
        table = np.array([vectors[phrase.shown] for phrase in options])
        names[label(options, table, centres, own, {*names}) or quoted(example, {*names})] = None
    return list(names)
