"""One entry for each kind of model: what it takes from its data, and how it reads and is built."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import torch

from semattn.errors import SemattnError
from semattn.models import network as networks
from semattn.models import pretrained as hub
from semattn.models.config import Config, La, Tai, Transformer, Zhuang
from semattn.models.network import Network
from semattn.models.piece_reader import PieceReader
from semattn.models.readers import ChainReader, Reader, TreeReader
from semattn.text.corpora import Pair, sentences
from semattn.text.features import extract
from semattn.text.parsing import vocabulary
from semattn.text.vectors import Vectors, fingerprint, initial_table, load_vectors


@dataclass(frozen=True)
class Vocabulary:
    """What a model takes from its training data, beside its weights."""

    words: list[str] = field(default_factory=list)
    #: How many pair features its head takes.
    features: int = 0
    #: The hash of what a saved model reads again: a file of frozen vectors, or a transformer.
    vectors: str = ""


@dataclass
class Parts:
    reader: Reader
    network: Network
    vocabulary: Vocabulary


@dataclass(frozen=True)
class Kind:
    config: type[Config]
    vocabulary: Callable[[Any, Sequence[Pair]], Vocabulary]
    #: Its last argument is False when saved weights are about to replace the embeddings.
    build: Callable[[Any, Vocabulary, bool], tuple[Reader, Network]]
    #: Whether a summary's words are chosen together, or each by its own attention weight.
    joint_summaries: bool = False


def _frozen_vocabulary(config: Tai | La, train: Sequence[Pair]) -> Vocabulary:
    return Vocabulary(vectors=fingerprint(config.vectors))


def _frozen_vectors(config: Tai | La, known: Vocabulary) -> Vectors:
    if fingerprint(config.vectors) != known.vectors:
        raise SemattnError(f"{config.vectors} has changed since this model was trained on it.")
    return load_vectors(config.vectors)


def _tai(config: Tai, known: Vocabulary, pretrained: bool) -> tuple[Reader, Network]:
    vectors = _frozen_vectors(config, known)
    return TreeReader(vectors), networks.tai_network(config, vectors.size)


def _la(config: La, known: Vocabulary, pretrained: bool) -> tuple[Reader, Network]:
    vectors = _frozen_vectors(config, known)
    reader = TreeReader(vectors, config.rows == "postorder")
    return reader, networks.la_network(config, vectors.size)


def _zhuang_vocabulary(config: Zhuang, train: Sequence[Pair]) -> Vocabulary:
    if config.encoder == config.features == "none":
        raise SemattnError("A model needs an encoder or pair features. Both are 'none'.")
    features = extract(config.features, [train[0].left], [train[0].right]).shape[1]
    return Vocabulary(vocabulary(sentences(train)), features)


def _zhuang(config: Zhuang, known: Vocabulary, pretrained: bool) -> tuple[Reader, Network]:
    name = config.vectors if pretrained else "random"
    table = torch.from_numpy(initial_table(name, known.words, config.dimensions, config.seed))
    network = networks.zhuang_network(config, config.embedding_length * table, known.features)
    return ChainReader(known.words), network


def _transformer_vocabulary(config: Transformer, train: Sequence[Pair]) -> Vocabulary:
    return Vocabulary(vectors=hub.fingerprint(hub.load(config.encoder)[0]))


def _transformer(config: Transformer, known: Vocabulary, _: bool) -> tuple[Reader, Network]:
    model, tokenizer = hub.load(config.encoder)
    if known.vectors and known.vectors != hub.fingerprint(model):
        raise SemattnError(f"{config.encoder} has changed since this model was trained on it.")
    torch.manual_seed(config.seed)  # Loading may draw numbers, in some releases and not others.
    reader = PieceReader(tokenizer)
    return reader, networks.transformer_network(config, model, reader.markers)


KINDS = {
    "Tai": Kind(Tai, _frozen_vocabulary, _tai),
    "La": Kind(La, _frozen_vocabulary, _la),
    "Zhuang": Kind(Zhuang, _zhuang_vocabulary, _zhuang),
    "Transformer": Kind(Transformer, _transformer_vocabulary, _transformer, joint_summaries=True),
}


def kind_of(config: Config) -> Kind:
    """A subclass of a config is built as its parent is, so it may change only the defaults."""
    for kind in KINDS.values():
        if isinstance(config, kind.config):
            added = {f.name for f in fields(config)} - {f.name for f in fields(kind.config)}
            if not added:
                return kind
            raise SemattnError(
                f"No model would use {', '.join(sorted(added))} of {type(config).__name__}. "
                "For an encoder of your own, give its class as Zhuang(encoder=...)."
            )
    raise SemattnError(f"{type(config).__name__} is none of the kinds {', '.join(KINDS)}.")


def assemble(config: Config, known: Vocabulary, pretrained: bool = True) -> Parts:
    """The same config gives the same initial weights."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        return Parts(*kind_of(config).build(config, known, pretrained), known)
