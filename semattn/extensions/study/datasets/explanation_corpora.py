"""The pairs that explanations are tested on, and the texts that explainers learn from.

Settings are chosen on the "dev" split, and results come from the "test" split.
"""

import html
import json
import re
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from semattn.errors import check_choice
from semattn.study.datasets import letters
from semattn.text import corpora
from semattn.text.corpora import sentences, shuffled
from semattn.text.download import fetch
from semattn.text.resources import nltk_folder
from semattn.text.wordnet import wordnet


class Match(NamedTuple):
    query: str
    document: str
    #: The query of a document on another subject.
    wrong_query: str


@cache
def matching_pairs(texts: str, split: str) -> list[Match]:
    """Questions with their "passages", or headlines with "short" texts. Any first few of them are
    a fair sample."""
    check_choice("kind of text", texts, ("passages", "short"))
    check_choice("split", split, ("dev", "test"))
    return _xquad(split) if texts == "passages" else _reuters(split)


def _xquad(split: str) -> list[Match]:
    """XQuAD's English passages of 60 to 150 words, each with one of its questions. Counting from 1,
    the odd-numbered articles are for development. The articles take turns."""
    articles = []
    for article in json.loads(fetch("xquad/xquad.en.json"))["data"][split == "test" :: 2]:
        fitting = [p for p in article["paragraphs"] if 60 <= len(p["context"].split()) <= 150]
        own = [(shuffled(p["qas"])[0]["question"], p["context"]) for p in shuffled(fitting)]
        articles += [own] * bool(own)
    matches = [
        [Match(*pair, articles[n - 1][0][0]) for pair in own] for n, own in enumerate(articles)
    ]
    return [match for turn in zip_longest(*matches) for match in turn if match]


def _reuters(split: str) -> list[Match]:
    """Reuters-21578's headlines, each with its story's first paragraph if that is a sentence of 12
    to 30 words. The corpus's training part is for development."""
    stories = {}
    for path in sorted(
        (nltk_folder("corpora/reuters") / split.replace("dev", "training")).iterdir()
    ):
        headline, _, story = html.unescape(path.read_text("latin-1")).partition("\n")
        lead = " ".join(story.split("\n      ")[0].split())
        if 12 <= len(lead.split()) <= 30 and lead.endswith(".") and " vs " not in lead:
            stories[" ".join(re.sub("<.*?>", "", headline).split())] = lead  # Less stock symbols.
    pairs = shuffled([pair for pair in stories.items() if pair[0]])
    return [Match(*pair, pairs[n - 1][0]) for n, pair in enumerate(pairs)]


def _ists_sentences() -> list[str]:
    """Those of SemEval-2016's interpretable STS. Its files look like XML, and are not."""
    names = [
        f"{genre}.{part}.wa" for genre in ("headlines", "images") for part in ("train", "test")
    ]
    blocks = b"".join(fetch(f"ists/{name}") for name in names).decode("utf-8").split("<sentence ")
    return [line[2:] for block in blocks[1:] for line in block.split("\n")[1:3]]


def _news_passages() -> list[str]:
    """Runs of paragraphs from ABC's science and rural news, of 40 to 90 words."""
    found, folder = [], nltk_folder("corpora/abc")
    news = "\n\n".join((folder / f"{n}.txt").read_text("latin-1") for n in ("science", "rural"))
    for story in news.split("\n\n"):
        words: list[str] = []
        for paragraph in story.splitlines()[1:]:
            if len(words := words + paragraph.split()) >= 40:
                found += [" ".join(words)] * (len(words) <= 90)
                words = []
    return found


def unlabelled(size: int) -> list[str]:
    """Five sentences for each passage. The sentences are the STS Benchmark's training ones that
    iSTS lacks, and WordNet's definitions, which bring a wide vocabulary and many names. The shape
    of the explainer's network was chosen on iSTS."""
    held_out = {letters(text) for text in _ists_sentences()}
    benchmark = [t for t in sentences(corpora.stsb("train")) if letters(t) not in held_out]
    definitions = [
        f"{sense.lemma_names()[0].replace('_', ' ')} is {sense.definition()}."
        for sense in shuffled(sorted(wordnet().all_synsets("n")))[:size]
    ]
    parts = [(benchmark, 0.5), (definitions, 1 / 3), (_news_passages(), 1 / 6)]
    return [text for texts, share in parts for text in shuffled(texts)[: round(share * size)]]


def informal(size: int) -> list[str]:
    """Short lines of NLTK's web text: overheard talk, bug reports and wine reviews."""
    folder = nltk_folder("corpora/webtext")
    files = [(folder / f"{n}.txt").read_text("latin-1") for n in ("overheard", "firefox", "wine")]
    lines = {re.sub(r"^[\w #]{1,25}: ", "", line) for text in files for line in text.splitlines()}
    return shuffled(sorted(line for line in lines if 4 <= len(line.split()) <= 20))[:size]
