"""For each kind of model: what it takes from its training data, and how it reads and is built."""

from collections.abc import Sequence
from typing import Any

import torch

from semattn import optional
from semattn.errors import SemattnError
from semattn.models.config import Config, La, Tai, Transformer, Vocabulary, Zhuang
from semattn.models.devices import choose
from semattn.models.network import Network, Parts, la_network, tai_network, zhuang_network
from semattn.models.readers import ChainReader, Reader, TreeReader
from semattn.text import parsing
from semattn.text.corpora import Pair, sentences
from semattn.text.features import extract
from semattn.text.vectors import file_hash, initial_table, load_vectors


def kind_name(config: Config) -> str:
    """A subclass of a config is built as its parent is, so it may change only the defaults."""
    for kind in (Tai, La, Zhuang, Transformer):
        if isinstance(config, kind):
            if added := vars(config).keys() - vars(kind()).keys():
                raise SemattnError(
                    f"No model would use {', '.join(sorted(added))} of {type(config).__name__}. "
                    "For a part of your own, give its class, as in La(attention=...)."
                )
            return kind.__name__
    raise SemattnError(
        f"{type(config).__name__} is none of the kinds Tai, La, Zhuang, Transformer."
    )


def vocabulary(config: Config, train: Sequence[Pair]) -> Vocabulary:
    match config:
        case Tai() | La():
            return Vocabulary(vectors=file_hash(config.vectors))
        case Zhuang(encoder="none", features="none"):
            raise SemattnError("A model needs an encoder or pair features. Both are 'none'.")
        case Zhuang():
            features = extract(config.features, [train[0].left], [train[0].right]).shape[1]
            return Vocabulary(parsing.vocabulary(sentences(train)), features)
        case Transformer():
            return optional.extension("encoders.building").vocabulary(config)
    return Vocabulary()


def _tree(config: Tai | La, known: Vocabulary, _: bool) -> tuple[Reader, Network]:
    if file_hash(config.vectors) != known.vectors:
        raise SemattnError(f"{config.vectors} has changed since this model was trained on it.")
    vectors = load_vectors(config.vectors)
    if isinstance(config, Tai):
        return TreeReader(vectors), tai_network(config, vectors.size)
    return TreeReader(vectors, config.rows == "postorder"), la_network(config, vectors.size)


def _zhuang(config: Zhuang, known: Vocabulary, pretrained: bool) -> tuple[Reader, Network]:
    name = config.vectors if pretrained else "random"
    table = torch.from_numpy(initial_table(name, known.words, config.dimensions, config.seed))
    network = zhuang_network(config, config.embedding_length * table, known.features)
    return ChainReader(known.words), network


def _transformer(config: Transformer, known: Vocabulary, _: bool) -> tuple[Reader, Network]:
    return optional.extension("encoders.building").transformer(config, known)


KINDS: dict[str, Any] = {"Tai": _tree, "La": _tree, "Zhuang": _zhuang, "Transformer": _transformer}


def assemble(config: Config, known: Vocabulary, pretrained: bool = True) -> Parts:
    """The same config gives the same initial weights. `pretrained` is False when saved weights
    are about to replace the embeddings."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)  # A GPU's own is left alone.
        reader, network = KINDS[kind_name(config)](config, known, pretrained)
    network.unit_states = getattr(config, "pooling", None) == "length"
    return Parts(reader, network, known)


def build(config: Config, train: Sequence[Pair], device: str) -> Parts:
    """A model as it stands before training on these pairs, which give it its vocabulary."""
    chosen = choose(device)
    parts = assemble(config, vocabulary(config, train))
    parts.network.to(chosen)
    return parts
