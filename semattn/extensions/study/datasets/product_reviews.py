"""Sentences of product reviews, with the aspects that Hu and Liu (2004) and Ding et al. (2008)
labelled in them. The first paper's products are for development, and the second's for tests."""

import re
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

import pandas as pd
import Stemmer

from semattn.errors import check_choice
from semattn.study.records import Json
from semattn.text.resources import nltk_folder

#: An aspect is a code if this many sentences have it.
LEAST = 20


def coded_answers(split: str, sentences: int = 1) -> pd.DataFrame:
    """Each `answer` with the list of its `codes`, in a fixed random order. An answer is made of
    this many consecutive sentences, of those that have a code."""
    check_choice("split of the product reviews", split, ("dev", "test"))
    folder = nltk_folder(f"corpora/product_reviews_{1 + (split == 'test')}")
    rows = [
        (path.stem, text.strip(), " ".join(aspect.lower().split()))
        for path in sorted(folder.glob("*.txt"))
        for labels, text in re.findall("(.*)##(.+)", path.read_text("utf-8", "replace"))
        for aspect in re.findall(r"(\w[^,\[\]]*)\[[-+]\d\]", labels)
    ]
    table = pd.DataFrame(rows, columns=["product", "answer", "codes"])
    stems = table["codes"].map(Stemmer.Stemmer("en").stemWord)  # "pictures" is "picture".
    table["codes"] = table["codes"].groupby(stems).transform(lambda forms: forms.mode()[0])
    table = table.drop_duplicates(["answer", "codes"])
    table = table[table.groupby("codes")["codes"].transform("size") >= LEAST]
    place = table.groupby("product")["answer"].transform(lambda texts: texts.factorize()[0])
    joined = table.groupby(["product", place // sentences]).agg(
        answer=("answer", lambda texts: " ".join(texts.unique())),
        codes=("codes", lambda codes: [*codes.unique()]),
    )
    return joined.sample(frac=1, random_state=0).reset_index(drop=True)


def match(found: Iterable[Collection[str]], truth: Iterable[Collection[str]]) -> Json:
    """The mean over answers of the F1 between two sets of codes, and how many have several."""
    pairs = [({*ours}, {*theirs}) for ours, theirs in zip(found, truth, strict=True)]
    return {
        "f1": fmean(2 * len(a & b) / (len(a) + len(b)) for a, b in pairs),
        "several": fmean(len(ours) > 1 for ours, _ in pairs),
    }


def _commonest(topics: Iterable[str], truth: Iterable[Collection[str]]) -> dict[str, str]:
    table = pd.DataFrame(zip(topics, truth, strict=True), columns=["topic", "code"]).explode("code")
    return {str(topic): codes.mode()[0] for topic, codes in table.groupby("topic")["code"]}


def draft_match(found: Sequence[Sequence[str]], truth: Iterable[Collection[str]]) -> Json:
    """`match` for drafted topics. Each stands for the commonest code of the texts that it leads."""
    meant = _commonest([[*own, ""][0] for own in found], truth)
    return match([[meant[topic] for topic in own] for own in found], truth)


def draft_quality(topics: Sequence[str], truth: Iterable[Sequence[str]]) -> Json:
    """The adjusted mutual information with each answer's first code, and the share of the labels
    that have a word of their topic's commonest code."""
    from sklearn.metrics import adjusted_mutual_info_score

    def stems(text: str) -> set[str]:
        return {*Stemmer.Stemmer("en").stemWords(re.findall(r"\w+", text.lower()))}

    meant = _commonest(topics, truth)
    return {
        "topics": len(meant),
        "codes": len({code for own in truth for code in own}),
        "ami": adjusted_mutual_info_score([own[0] for own in truth], topics),
        "named": fmean(bool(stems(label) & stems(code)) for label, code in meant.items()),
    }
