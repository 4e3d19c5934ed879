"""Scored pairs, made by rule, for fine-tuning an encoder to be sensitive to negation."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle, islice

import numpy as np

from semattn.text.corpora import Pair, sentences
from semattn.text.parsing import Parse, parse
from semattn.text.resources import NEGATIONS
from semattn.text.wordnet import wordnet
from semattn.text.words import split

#: The score of a made pair whose texts agree, from 0 to 1, and the mark of one that conflicts.
AGREE, CONFLICT = 0.85, -1.0
#: The score of a short phrase with its negation. A lower one would also part "not cheap" from
#: "expensive".
SAME_TOPIC = 0.3
_SHORT = {"will": "won't", "can": "can't", "am": "am not", "may": "may not", "shall": "shall not"}
_PEOPLE = {"he", "she", "someone", "somebody", "everyone", "everybody", "person", "man", "woman"}
_OPPOSITES = {"always": "never", "something": "nothing", "everything": "nothing"}
#: Patterns of negation, in the order in which to apply them, and what each one leaves.
_AFFIRMATIONS = {
    r"\b(nobody|no one)\b": "somebody",
    r"\bnothing\b": "something",
    r"\b(can't|cannot)": "can",
    r"\bwon't": "will",
    r"n['’]t\b|\b(no|not|never)\b": "",
}


def is_negated(text: str) -> bool:
    return any(word.text.lower() in NEGATIONS - {"without"} for word in split(text))


def affirmed(text: str) -> str:
    """A text without its negations: "didn't come" gives "did come"."""
    plain = text
    for pattern, rest in _AFFIRMATIONS.items():
        plain = re.sub(pattern, rest, plain, flags=re.IGNORECASE)
    return " ".join(plain.split()) or text


def negations(text: str, tree: Parse) -> list[str]:
    """The negations of an affirmative statement: by "not", "n't", "never", "no" and "nobody"."""
    words, root = [word.text.lower() for word in tree.words], tree.heads.index(-1)
    below = {tree.relations[i]: i for i in reversed(range(len(words))) if tree.heads[i] == root}
    subject = below.get("nsubj", below.get("nsubjpass", below.get("expl")))
    verb = min(below.get("aux", root), below.get("auxpass", root))
    if subject is None or subject > verb or tree.heads.count(-1) > 1 or not words[verb].isalpha():
        return []
    if {"?", *NEGATIONS} & set(words) or words[verb].endswith("ing"):
        return []

    def put(new: str, first: int, last: int | None = None) -> str:
        start, end = tree.words[first].start, tree.words[last or first].end
        return text[:start] + (new.capitalize() if text[start].isupper() else new) + text[end:]

    word, lemma = words[verb], tree.lemmas[verb]
    if tree.tags[verb] == "AUX" or lemma == "be":
        found = [put(f"{word} not", verb), put(_SHORT.get(word, f"{word}n't"), verb)]
        found += [put(f"{word} never", verb)] * (not words[root].endswith("ing"))
    elif tree.tags[verb] == "VERB":
        do = "do" if word == lemma else "does" if word.endswith("s") else "did"
        found = [
            put(new, verb) for new in (f"{do} not {lemma}", f"{do}n't {lemma}", f"never {word}")
        ]
    else:
        return []
    arguments = subject, below.get("dobj"), below.get("attr")
    for i, head in enumerate(tree.heads):
        if words[i] in ("a", "an", "some") and head in arguments:
            found.append(put("no", i))
        if head == root and words[i] in _OPPOSITES:
            found.append(put(_OPPOSITES[words[i]], i))
    past = word.endswith("ed") and subject + 1 == verb and tree.tags[subject] in ("PRON", "NOUN")
    if subject + 1 == verb and (words[subject] in _PEOPLE or past):
        found += [put(nobody, 0, subject) for nobody in ("nobody", "nobody", "no one")]
    return found


@cache
def _reworded_examples() -> list[tuple[str, str]]:
    """WordNet's short examples of a verb or an adjective, each beside itself with a synonym."""
    found = []
    for sense in (s for part in "va" for s in wordnet().all_synsets(part)):
        names = [lemma.name() for lemma in sense.lemmas() if lemma.count()]
        for example in sense.examples() if len(names) > 1 else []:
            words = (example[0].upper() + example[1:]).split()
            for ending in ("", "s", "ed") if 3 <= len(words) <= 9 else ():
                forms = [n.removesuffix("e" * (ending == "ed")) + ending for n in names]
                forms = [form for form in forms if form.isalpha() and _is_regular(form, ending)]
                own = next((form for form in forms if form in words), None)
                if own and (other := next((form for form in forms if form not in words), None)):
                    changed = [other if word == own else word for word in words]
                    found.append((" ".join(words), " ".join(changed)))
    return sorted(set(found))


@cache
def _irregular() -> set[str]:
    return {base for bases in wordnet()._exception_map["v"].values() for base in bases}


def _is_regular(form: str, ending: str) -> bool:
    return not ending or wordnet().morphy(form, "v") not in {None, *_irregular()}


@cache
def _antonyms() -> list[tuple[list[str], list[str]]]:
    """Common adjectives of one sense, and those of the opposite sense."""

    @cache
    def common(sense: object) -> list[str]:
        near = [sense, *sense.similar_tos()]  # type: ignore[attr-defined]
        lemmas = [each for s in near for each in s.lemmas() if each.name().isalpha()]
        first = [e for e in lemmas if wordnet().synsets(e.name(), "a")[0] == e.synset()]
        counted = [(e.name(), count) for e in first if (count := e.count()) > 1]
        return [name for name, _ in sorted(counted, key=lambda each: -each[1])[:3]]

    found = []
    for sense in wordnet().all_synsets("a"):
        for opposite in sense.lemmas()[0].antonyms()[:1]:
            if (own := common(sense)) and (other := common(opposite.synset())):
                found.append((own, other))
    return found


_FRAMES = ["It is {}", "It was {}", "That is {}", "They are {}", "They were {}", "He was {}"]
_FRAMES += ["She is {}", "This one is {}", "The whole thing was {}", "{}", "It is {} to work with"]


def _frame_pairs(random: np.random.RandomState) -> Iterator[list[tuple[str, str, float]]]:
    opposites = _antonyms()
    for n in random.permutation(3 * len(opposites)):
        own, other = opposites[n % len(opposites)]
        frame, word = random.choice(_FRAMES), random.choice(own)
        plain, opposite = (
            frame.format(random.choice(["", "", "very "]) + each)
            for each in (word, random.choice(other))
        )
        negated = frame.format(f"{random.choice(['not', 'not', 'not very', 'never'])} {word}")
        negated = negated.replace(" not", "n't") if random.rand() < 0.3 else negated
        yield [(plain, negated, CONFLICT), (opposite, negated, AGREE)]


def _negation_pairs(
    pairs: Sequence[tuple[str, str, float]], random: np.random.RandomState
) -> Iterator[list[tuple[str, str, float]]]:
    """Negating both texts keeps a pair's score. Negating one makes it conflict."""
    order = random.permutation(len(pairs))
    for start in range(0, len(order), 200):  # Parsing is slow, and few of them may be wanted.
        some = [pairs[i] for i in order[start : start + 200]]
        texts = sentences(Pair(*pair) for pair in some)
        negated = dict(zip(texts, map(negations, texts, parse(texts)), strict=True))
        for left, right, gold in (pair for pair in some if negated[pair[0]] and negated[pair[1]]):
            not_left, not_right = (str(random.choice(negated[text])) for text in (left, right))
            made = [(not_left, not_right, gold), (left, not_left, CONFLICT)]
            if nobody := re.match("(?i)nobody|no one", not_left):
                somebody = str(random.choice(["Somebody", "Someone", "Everyone"]))
                made.append((somebody + not_left[nobody.end() :], not_left, CONFLICT))
            yield [*made, (right, not_right, CONFLICT)] if gold > 0.6 else made


def negated_pairs(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """Up to `count` new pairs, from three sources in turn: these pairs, which are scored from 0
    to 1, WordNet's examples, and its antonyms in frames. The draws are the same every time."""
    random = np.random.RandomState(2023)
    short = [p[:3] for p in pairs if max(len(p.left.split()), len(p.right.split())) <= 14]
    sources = [
        _negation_pairs(short, random),
        _negation_pairs([(*pair, AGREE) for pair in _reworded_examples()], random),
        _frame_pairs(random),
    ]
    made: dict[tuple[str, str], Pair] = {}
    while len(made) < count and (groups := [g for each in sources if (g := next(each, None))]):
        made |= {pair[:2]: Pair(*pair, "negation") for group in groups for pair in group}
    return list(made.values())[:count]


#: For WordNet's adjectives, nouns and verbs: the frames that negate one. Common frames come twice.
_PHRASES = {
    "a": [
        *("not {}", "not {}", "not very {}", "never {}", "isn't {}", "wasn't {}"),
        *("It was not {}", "not {} enough", "nothing {}"),
    ],
    "n": ["no {}", "no {}", "not a {}", "There was no {}", "not enough {}"],
    "v": [
        *("didn't {}", "doesn't {}", "can't {}", "won't {}", "does not {}", "never {}"),
        *("cannot {}", "nobody would {}", "I could not {}", "nothing to {}"),
    ],
}


def common_words(part: str) -> list[str]:
    """The words of one part of speech that occur often enough in WordNet's tagged corpus."""
    least = {"a": 1, "n": 3, "v": 2}[part]
    lemmas = (lemma for sense in wordnet().all_synsets(part) for lemma in sense.lemmas())
    plain = (e for e in lemmas if e.name().isalpha() and e.name().islower() and len(e.name()) > 2)
    return sorted({lemma.name() for lemma in plain if lemma.count() >= least})


def negated_phrases(count: int) -> list[Pair]:
    """Short phrases, such as "not cheap", each beside itself without the negation. Half are of
    adjectives. The draws are the same every time."""
    random, made = np.random.RandomState(3), []  # These draws miss the held-out phrases.
    words = {part: common_words(part) for part in _PHRASES}
    for part in islice(cycle("aanv"), count):
        frame = random.choice(_PHRASES[part])
        phrase = frame.format(words[part][random.randint(len(words[part]))])
        made.append(Pair(affirmed(phrase), phrase, SAME_TOPIC, "negation"))
    return made


def negated_antonyms() -> list[Pair]:
    """Negated adjectives in frames, each beside its antonym and beside itself affirmed."""
    groups = _frame_pairs(np.random.RandomState(1))
    return [Pair(*pair, "negation") for group in groups for pair in group]
