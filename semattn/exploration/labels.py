"""Keywords and a short label for each cluster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from math import log

import numpy as np

from semattn.progress import progress
from semattn.text.joint import Encoder
from semattn.text.parsing import Word
from semattn.text.resources import NEGATIONS
from semattn.text.summaries import is_content, term
from semattn.text.vectors import unit

KEYWORDS, CANDIDATES, LABEL_WORDS = 8, 10, 5
#: A label takes a second phrase only if that raises its cosine with the cluster by this much.
WORTH_ADDING = 0.02
PARTICLES = "up", "down", "out", "off"
type Phrase = tuple[str, ...]
#: The words of each of a cluster's texts, and how many rows hold it.
type Members = Sequence[tuple[Sequence[Word], int]]


def phrases(words: Sequence[str]) -> Iterator[Phrase]:
    """Runs of up to three words that start and end on a content word. A run keeps the negation
    before it, and the particle after it, as in "not top up"."""
    terms, content = [*map(term, words), ""], [is_content(word) for word in words]
    for i in (i for i, flag in enumerate(content) if flag and terms[i - 1] not in NEGATIONS):
        for j in range(i, min(i + 3, len(words))):
            if not (content[j] or terms[j].isalpha()):
                break
            if content[j] and terms[j] not in NEGATIONS:
                yield tuple(terms[i : j + 1 + (terms[j + 1] in PARTICLES)])


def is_keyword(phrase: Phrase) -> bool:
    return sum(word not in NEGATIONS and word not in PARTICLES for word in phrase) == 1


def distinctive(clusters: Sequence[Members]) -> list[list[Phrase]]:
    """Each cluster's phrases, best first: the count of rows that hold one, times its IDF."""
    counts = [Counter[Phrase]() for _ in clusters]
    for each, members in zip(counts, progress(clusters, "Naming topics"), strict=True):
        for words, copies in members:
            each.update(list(set(phrases([word.text for word in words]))) * copies)
    everywhere = Counter[Phrase]()
    total = sum(copies for members in clusters for _, copies in members)
    for each in counts:
        everywhere.update(each)
    ranked = []
    for each in counts:
        least = min(2, max(each.values(), default=0))
        worth = {p: n * log(1 + total / everywhere[p]) for p, n in each.items() if n >= least}
        ranked.append([p for _, p in sorted((-value, p) for p, value in worth.items())])
    return ranked


def label(candidates: dict[Phrase, np.ndarray], centre: np.ndarray, taken: set[str]) -> str:
    """The one or two phrases that come closest to the centre, and are no other cluster's label."""
    stems = {phrase: {word[:4] for word in phrase} for phrase in candidates}
    close = {phrase: float(vector @ centre) for phrase, vector in candidates.items()}
    options = {" ".join(phrase): score for phrase, score in close.items()}
    for a, b in permutations(candidates, 2):
        if close[a] > close[b] and len(a + b) <= LABEL_WORDS and not stems[a] & stems[b]:
            both = float(unit(candidates[a] + candidates[b]) @ centre)
            options[f"{' '.join(a)}, {' '.join(b)}"] = both - WORTH_ADDING
    return max(sorted(options.keys() - taken), key=options.__getitem__, default="")


def quoted(text: str, taken: set[str]) -> str:
    """An example stands in for a label."""
    line = " ".join(text.split())
    name = stem = f"“{line if len(line) <= 40 else f'{line[:39]}…'}”"
    copy = 1
    while name in taken:
        copy += 1
        name = f"{stem} ({copy})"
    return name


def name_clusters(
    clusters: Sequence[Members],
    examples: Sequence[str],
    centres: np.ndarray,
    encode: Encoder,
) -> list[tuple[str, list[str]]]:
    """A label and keywords for each cluster."""
    ranked = distinctive(clusters)
    shortlists = [
        [p for p in each if len(p) == 1][:CANDIDATES] + [p for p in each if p[1:]][:CANDIDATES]
        for each in ranked
    ]
    wanted = sorted({phrase for each in shortlists for phrase in each})
    vectors = dict(zip(wanted, unit(encode([" ".join(p) for p in wanted])), strict=True))
    named, taken = [], set[str]()
    for each, shortlist, example, centre in zip(ranked, shortlists, examples, centres, strict=True):
        name = label({p: vectors[p] for p in shortlist}, centre, taken) or quoted(example, taken)
        taken.add(name)
        keywords = [phrase for phrase in each if is_keyword(phrase)]
        named.append((name, [" ".join(p) for p in keywords[:KEYWORDS]]))
    return named
