"""From a table of texts to an exploration's contents: with new topics, or with given ones."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from semattn.encoders import clustering
from semattn.errors import SemattnError
from semattn.exploration import answers, search, sources
from semattn.exploration.contents import Contents, Index, Topic, centres
from semattn.exploration.discovery import assigning, classifier, clusters, describing, summaries
from semattn.exploration.discovery import terms as reading
from semattn.inference import Model, load, runs_on_onnx
from semattn.inference.folders import encoder_name, fingerprint
from semattn.progress import announce, warn

#: From this many texts on, they are encoded in int8, which is faster.
MANY = 5000
#: From this share of the texts on, a message says that they have no topic, or are not in English.
NOTABLE = 0.2
ENGLISH = "minilm", "faithful", "tree"


def _outline(table: pd.DataFrame, column: Hashable, model: str | Path, title: str) -> Contents:
    typed = [sources.as_text(value) for value in table[column]]
    texts = sorted({text for text in typed if text.strip()})  # The rows' order changes nothing.
    row_of = {text: i for i, text in enumerate(texts)}
    return Contents(
        model=encoder_name(model),
        weights=fingerprint(model),
        texts=texts,
        marks=[],
        rows=[row_of.get(text, -1) for text in typed],
        clusters=[],
        topics=[],
        title=title,
        column=sources.as_text(column),
        others=[[] for _ in typed],
        empty=[answers.is_empty(text) for text in texts],
    )


def _encoded(
    contents: Contents, device: str, centre: np.ndarray | None = None
) -> tuple[Model, list[list[reading.Term]], Index]:
    texts = contents.texts
    announce(f"Encoding {contents.copies().sum():,} texts, of which {len(texts):,} are distinct.")
    int8 = len(texts) >= MANY and runs_on_onnx(contents.model, device)
    model, terms = load(contents.model, device, int8=int8), reading.read(texts)
    index = search.build_index(model, texts, summaries.content_words(terms), centre)
    marks = zip(summaries.summary_spans(model, texts, terms, index), contents.empty, strict=True)
    contents.marks = [[] if empty else spans for spans, empty in marks]
    return model, terms, index


def _answers(contents: Contents) -> list[str]:
    said = [text for text, empty in zip(contents.texts, contents.empty, strict=True) if not empty]
    if not said:
        raise SemattnError(f"Every text in {contents.column!r} is an empty answer, such as n/a.")
    return said


def _by_row(contents: Contents, codes: Sequence[list[int]]) -> list[list[int]]:
    return [[] if i < 0 or contents.empty[i] else codes[i] for i in contents.rows]


def draft(
    table: pd.DataFrame,
    column: Hashable,
    title: str,
    count: int | None,
    name: str | Path,
    device: str,
) -> tuple[Contents, Index]:
    contents = _outline(table, column, name, title)
    clustering.check_count(count, len(answers.same_answers(_answers(contents))[0]))
    model, terms, index = _encoded(contents, device)
    clusters.draft_topics(model, contents, terms, index, count)
    encode = partial(search.encode, model, index)
    contents.others = assigning.Assigner(contents, index).others(contents, index, terms, encode)
    describing.place_circles(contents, index)
    if count is None:
        chosen = f"{len(contents.topics)} cluster{'s' * (len(contents.topics) > 1)}"
        announce(f"Chose {chosen}. For broader or finer topics, ask for a number.")
    return contents, index


def code(
    table: pd.DataFrame,
    column: Hashable,
    title: str,
    book: Mapping[str, str],
    given: list[list[str]] | None,
    name: str | Path,
    device: str,
) -> tuple[Contents, Index]:
    """The topics are the user's: a code`book` of names, the codes `given` to some rows, or both."""
    contents = _outline(table, column, name, title)
    _answers(contents)
    coded = {row: names for row, names in enumerate(given or ()) if names}
    if blank := [row + 2 for row in coded if contents.rows[row] < 0]:
        warn(
            f"{len(blank):,} coded rows have no text, such as row {blank[0]}, and are not counted."
        )
        coded = {row: names for row, names in coded.items() if contents.rows[row] >= 0}
    if given and len({contents.rows[row] for row in coded}) < classifier.FOLDS:
        raise SemattnError(
            f"Only {len(coded)} texts are coded, and learning needs {classifier.FOLDS} different "
            "ones for each code. Code more of them, or give the names alone with --topics."
        )
    labels = dict.fromkeys([*book, *sorted({label for own in coded.values() for label in own})])
    if len(labels) > clustering.MOST:
        raise SemattnError(f"There are {len(labels):,} codes, over the limit of {clustering.MOST}.")
    numbers = {label: number for number, label in enumerate(labels, 1)}
    contents.topics = [
        Topic(n, label, added={"description": book.get(label, "")}) for label, n in numbers.items()
    ]
    theirs = {row: [numbers[label] for label in names] for row, names in coded.items()}
    contents.examples = {}
    for row, own in sorted(theirs.items(), key=lambda item: item[1]):
        text = contents.texts[contents.rows[row]]
        contents.examples[text] = [*dict.fromkeys(contents.examples.get(text, []) + own)]
    model, terms, index = _encoded(contents, device)
    coder = classifier.Classifier(contents, partial(search.encode, model, index))
    if contents.examples:
        coder.set_f1()
    ours = _by_row(contents, coder.codes(contents.texts, index.vectors))
    contents.set_codes([theirs.get(row, own) for row, own in enumerate(ours)])
    describing.describe_topics(contents, index, terms)
    _warn_of_uncoded(contents, terms)
    return contents, index


def wave(
    table: pd.DataFrame,
    column: Hashable,
    title: str,
    first: Contents,
    known: Index,
    device: str,
    name: str | Path | None = None,
) -> tuple[Contents, Index]:
    """New texts, under the topics of a `first` exploration, by its model or by the one named."""
    if first.examples is None and not any(first.clusters):
        raise SemattnError(
            "These topics hold no texts to compare with. Assign from the first wave."
        )
    contents = _outline(table, column, name or first.model, title)
    if contents.weights != first.weights:
        known = search.own_model(first, known, device, contents.model)[1]
        first = replace(first, topics=[replace(topic, centre=[]) for topic in first.topics])
    model, terms, index = _encoded(contents, device, known.centre)
    encode = partial(search.encode, model, index)
    contents.topics = [
        replace(topic, added={**topic.added}, centre=centre.astype(float).round(4).tolist())
        for topic, centre in zip(first.topics, centres(first, known), strict=True)
    ]
    contents.examples = first.examples
    if first.examples is None:
        assigner = assigning.Assigner(first, known)
        contents.set_codes(_by_row(contents, assigner.clusters(index.vectors)[:, None].tolist()))
        contents.others = assigner.others(contents, index, terms, encode)
    else:
        codes = classifier.Classifier(first, encode).codes(contents.texts, index.vectors)
        contents.set_codes(_by_row(contents, codes))
    describing.describe_topics(contents, index, terms)
    _warn_of_uncoded(contents, terms)
    return contents, index


def _warn_of_uncoded(contents: Contents, terms: list[list[reading.Term]]) -> None:
    """Say so if many texts have no topic, and why, as far as can be told."""
    languages = reading.languages([[term.word for term in own] for own in terms])
    foreign = Counter(language for language in languages if language != "en")
    total = int(contents.answered().sum())
    left = total - np.count_nonzero(contents.clusters)
    said = f"{left:,} of {total:,} texts fit no topic."
    if left and contents.model in ENGLISH and foreign.total() >= NOTABLE * len(languages):
        warn(
            f"{said} Many seem to be in another language ({foreign.most_common(1)[0][0]}), and "
            f"{contents.model} reads only English. Run this again with --model multilingual."
        )
    elif left > NOTABLE * total:
        warn(f"{said} They are far from every topic, and may be on other subjects.")
