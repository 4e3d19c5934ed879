"""Topic words for clusters: La's ranking by frequency, and common hypernyms."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from semattn.text.resources import NEGATIONS
from semattn.text.wordnet import information, wordnet


@cache
def singular(word: str) -> str:
    """In lower case, so that "Dogs" and "dog" count as one topic word."""
    forms = wordnet()._morphy(word.lower(), "n")
    plural = word.lower().endswith(("s", "men", "children")) and not word.lower().endswith("ss")
    return next((form for form in forms if plural and form != word.lower()), word.lower())


def frequent_words(summaries: Iterable[Iterable[str]], top: int) -> list[tuple[str, int]]:
    """The words that the most summaries hold, with how many do."""
    counts = Counter(w for summary in summaries for w in set(map(str.lower, summary)) - NEGATIONS)
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:top]


@cache
def concepts(word: str, tag: str) -> set[str]:
    """The commonest WordNet sense of a noun or a verb, and all of its hypernyms, by name."""
    part = {"NOUN": "n", "PROPN": "n", "VERB": "v"}.get(tag)
    senses = wordnet().synsets(word, part) if part else []
    return {above.name() for sense in senses[:1] for above, _ in sense.hypernym_distances()}


def common_hypernyms(texts: Sequence[set[str]], top: int) -> list[str]:
    """The concepts that best cover some texts, given each text's concepts.

    Every noun is an entity, so a concept's count is weighted by its information content. None
    of those chosen lies above another.
    """
    counts = Counter(name for text in texts for name in text)
    senses = {name: wordnet().synset(name) for name in counts}
    above = {n: {sense.name() for sense, _ in senses[n].hypernym_distances()} for n in counts}
    chosen: list[str] = []
    for name in sorted(
        counts, key=lambda n: (-counts[n] * information(senses[n]), -len(above[n]), n)
    ):
        if len(chosen) < top and not any(name in above[c] or c in above[name] for c in chosen):
            chosen.append(name)
    return chosen


def concept_label(name: str) -> str:
    return name.rsplit(".", 2)[0].replace("_", " ")
