"""Vectors: the pretrained ones of words, and the scaling that makes a product a cosine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from semattn.errors import SemattnError
from semattn.files import digest
from semattn.text.arrays import cached
from semattn.text.parsing import english
from semattn.text.resources import nltk_folder
from semattn.text.vector_files import read_vectors

BUILT_IN = "glove", "word2vec", "random"


@dataclass(frozen=True)
class Vectors:
    table: np.ndarray
    find: Callable[[str], int | None]

    @property
    def size(self) -> int:
        return int(self.table.shape[1])

    def row(self, word: str) -> int | None:
        """The row of a word as it is typed, or else of its lower-case or capitalised form."""
        forms = word, word.lower(), word.capitalize()
        return next((row for form in forms if (row := self.find(form)) is not None), None)

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        """One vector for each word. An unknown word gets zeros."""
        found = np.zeros((len(words), self.size), dtype=np.float32)
        for i, word in enumerate(words):
            if (row := self.row(word)) is not None:
                found[i] = self.table[row]
        return found


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to norm 1. A row of zeros stays as it is."""
    scaled: np.ndarray = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
    return scaled


def from_arrays(words: np.ndarray, table: np.ndarray) -> Vectors:
    return Vectors(table, {word: row for row, word in enumerate(words.tolist())}.get)


def file_hash(name: str) -> str:
    """The hash of a user's file of vectors. The built-in ones need none."""
    return "" if name in BUILT_IN else digest(Path(name).expanduser())


def load_vectors(name: str) -> Vectors:
    """`glove` is GloVe 840B as pruned for spaCy, and `word2vec` is Google News as pruned for
    NLTK. Any other name is the path of a GloVe or word2vec file."""
    return _load(name, file_hash(name))


@cache
def _load(name: str, file_hash: str) -> Vectors:
    if name == "glove":
        glove, strings = english().vocab.vectors, english().vocab.strings
        return Vectors(np.asarray(glove.data), lambda word: glove.key2row.get(strings[word]))
    path = Path(name).expanduser()
    if name == "word2vec":
        path = nltk_folder("models/word2vec_sample") / "pruned.word2vec.txt"

    def read() -> dict[str, np.ndarray]:
        words, table = read_vectors(path)
        return {"words": np.frombuffer("\n".join(words).encode(), np.uint8), "table": table}

    arrays = cached(f"vectors-1-{digest(path)[:16]}", read)
    words = arrays["words"].tobytes().decode().split("\n")
    return from_arrays(np.array(words, object), arrays["table"])


def initial_table(name: str, words: Sequence[str], size: int, seed: int) -> np.ndarray:
    """Embeddings of mean norm 1, after a first row of zeros for unknown words.

    Pretrained vectors are reduced to `size` by PCA, and words that they lack get random ones.
    """
    table = np.random.default_rng(seed).normal(0, size**-0.5, (len(words), size))
    if name != "random":
        found = load_vectors(name).lookup(words)
        if size > found.shape[1]:
            raise SemattnError(f"{name} has {found.shape[1]} dimensions, so it cannot give {size}.")
        known = found.any(axis=1)
        found = found[known].astype(float)
        if size < found.shape[1] and len(found) > 1:
            found -= found.mean(axis=0)
            axes = np.linalg.eigh(found.T @ found).eigenvectors[:, ::-1][:, :size]
            found = found @ (axes * np.sign(axes.sum(axis=0)))  # An axis's sign is arbitrary.
        if len(found):
            table[known] = found[:, :size] / np.linalg.norm(found, axis=1).mean()
    return np.vstack([np.zeros(size), table]).astype(np.float32)
