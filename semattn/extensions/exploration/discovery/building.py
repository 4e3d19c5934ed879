"""From a table of texts to an exploration's contents: with new topics, or with given ones."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from semattn.errors import SemattnError
from semattn.extensions.encoders import clustering
from semattn.extensions.encoders.joint import Encoder
from semattn.extensions.exploration import answers, search, sources
from semattn.extensions.exploration.contents import Contents, Index, Topic, centres
from semattn.extensions.exploration.discovery import (
    assigning,
    classifier,
    clusters,
    describing,
    summaries,
)
from semattn.extensions.exploration.discovery import terms as reading
from semattn.extensions.exploration.discovery.codebook_rule import CodebookRule
from semattn.extensions.exploration.discovery.language import ENGLISH_MODELS, is_foreign
from semattn.extensions.exploration.discovery.segments import Segments
from semattn.extensions.inference import runs_on_onnx
from semattn.inference import Model
from semattn.inference.storage import encoder_name, fingerprint
from semattn.progress import announce, progress, warn

type Coder = classifier.Classifier | CodebookRule

#: From this many texts on, they are encoded in int8, which is faster.
MANY = 5000
#: How many texts are coded at a time.
BATCH = 2000
#: From this share of the texts on, a message says that they have no topic.
NOTABLE = 0.2
#: The models that make the topics, unless another is named.
FOR_ENGLISH, FOR_OTHER_LANGUAGES = "minilm", "multilingual"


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


def _loaded(contents: Contents, device: str, may_change: bool) -> Model:
    """The model of the `contents`. If it cannot read their language, and `may_change`, they get
    the multilingual model in its place."""
    int8 = len(contents.texts) >= MANY and runs_on_onnx(contents.model, device)
    model = search.load_encoder(contents.model, device, int8)
    if contents.model not in ENGLISH_MODELS:
        return model
    said = [text for text, empty in zip(contents.texts, contents.empty, strict=True) if not empty]
    if not is_foreign(model, said):
        return model
    foreign = f"Many texts seem not to be in English, so {contents.model} cannot read them."
    if not may_change:
        warn(f"{foreign} Use --model {FOR_OTHER_LANGUAGES}.")
        model.has_warned = True
        return model
    warn(f"{foreign} The model {FOR_OTHER_LANGUAGES} is used instead.")
    contents.model, contents.weights = FOR_OTHER_LANGUAGES, fingerprint(FOR_OTHER_LANGUAGES)
    return _loaded(contents, device, may_change=False)


def _encoded(
    contents: Contents, model: Model, centre: np.ndarray | None = None
) -> tuple[list[list[reading.Term]], Index]:
    texts = contents.texts
    announce(f"Encoding {contents.copies().sum():,} texts, of which {len(texts):,} are distinct.")
    terms = reading.read(texts)
    index = search.build_index(model, texts, summaries.content_words(terms), centre)
    marks = zip(summaries.summary_spans(model, texts, terms, index), contents.empty, strict=True)
    contents.marks = [[] if empty else spans for spans, empty in marks]
    return terms, index


def _answers(contents: Contents) -> list[str]:
    said = [text for text, empty in zip(contents.texts, contents.empty, strict=True) if not empty]
    if not said:
        raise SemattnError(f"Every text in {contents.column!r} is an empty answer, such as n/a.")
    return said


def _by_row(contents: Contents, codes: Sequence[list[int]]) -> list[list[int]]:
    return [[] if i < 0 or contents.empty[i] else codes[i] for i in contents.rows]


def _coder(contents: Contents, index: Index, encode: Encoder) -> Coder:
    if any(any(own) for own in (contents.examples or {}).values()):
        return classifier.Classifier(contents, encode)
    return CodebookRule(contents, index, encode)


def _codes(coder: Coder, contents: Contents, index: Index, encode: Encoder) -> list[list[int]]:
    """Each text's topics, the clearest first. An example keeps those that it was given."""
    found = []
    for start in progress(range(0, len(contents.texts), BATCH), "Coding"):
        some = slice(start, start + BATCH)
        scores, chosen = coder.choose(
            Segments.of(contents.texts[some], index.vectors[some], encode)
        )
        for own, order in zip(chosen, np.argsort(-scores, kind="stable"), strict=True):
            found.append([contents.topics[n].number for n in order if own[n]])
    examples = {text: own for text, own in (contents.examples or {}).items() if any(own)}
    return [examples.get(text, own) for text, own in zip(contents.texts, found, strict=True)]


def draft(
    table: pd.DataFrame,
    column: Hashable,
    title: str,
    count: int | None,
    name: str | Path | None,
    device: str,
) -> tuple[Contents, Index]:
    contents = _outline(table, column, name or FOR_ENGLISH, title)
    clustering.check_count(count, len(answers.same_answers(_answers(contents))[0]))
    model = _loaded(contents, device, may_change=name is None)
    terms, index = _encoded(contents, model)
    clusters.draft_topics(model, contents, terms, index, count)
    contents.others = assigning.Assigner(contents, index).others(contents, index, terms)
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
    name: str | Path | None,
    device: str,
) -> tuple[Contents, Index]:
    """The topics are the user's: a code`book` of names, the codes `given` to some rows, or both."""
    contents = _outline(table, column, name or FOR_ENGLISH, title)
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
    model = _loaded(contents, device, may_change=name is None)
    terms, index = _encoded(contents, model)
    encode = partial(search.encode, model, index)
    coder = _coder(contents, index, encode)
    if isinstance(coder, classifier.Classifier):
        coder.set_f1()
    ours = _by_row(contents, _codes(coder, contents, index, encode))
    contents.set_codes([theirs.get(row, own) for row, own in enumerate(ours)])
    describing.describe_topics(contents, index, terms)
    _warn_of_uncoded(contents)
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
    model = _loaded(contents, device, may_change=name is None)
    if contents.weights != first.weights:
        known = search.own_model(first, known, device, contents.model)[1]
        first = replace(first, topics=[replace(topic, centre=[]) for topic in first.topics])
    terms, index = _encoded(contents, model, known.centre)
    encode = partial(search.encode, model, index)
    contents.topics = [
        replace(topic, added={**topic.added}, centre=centre.astype(float).round(4).tolist())
        for topic, centre in zip(first.topics, centres(first, known), strict=True)
    ]
    contents.examples = first.examples
    if first.examples is None:
        assigner = assigning.Assigner(first, known)
        contents.set_codes(_by_row(contents, assigner.clusters(index.vectors)[:, None].tolist()))
        contents.others = assigner.others(contents, index, terms)
    else:
        codes = _codes(_coder(first, known, encode), contents, index, encode)
        contents.set_codes(_by_row(contents, codes))
    describing.describe_topics(contents, index, terms)
    _warn_of_uncoded(contents)
    return contents, index


def _warn_of_uncoded(contents: Contents) -> None:
    total = int(contents.answered().sum())
    left = total - np.count_nonzero(contents.clusters)
    if left > NOTABLE * total:
        warn(
            f"{left:,} of {total:,} texts fit no topic. They are far from every topic, and may be "
            "on other subjects."
        )
