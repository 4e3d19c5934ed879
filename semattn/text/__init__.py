"""Corpora, words, parse trees and word vectors. Notebooks take these names from here."""

from semattn.text.corpora import Pair, sentences
from semattn.text.features import takelab
from semattn.text.parsing import parse, postorder, tokenize, vocabulary
from semattn.text.summaries import Attended, is_content, top_three
from semattn.text.vectors import load_vectors

__all__ = [
    "Attended",
    "Pair",
    "is_content",
    "load_vectors",
    "parse",
    "postorder",
    "sentences",
    "takelab",
    "tokenize",
    "top_three",
    "vocabulary",
]
