"""From a config to an untrained reader and network."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from semattn.errors import SemattnError
from semattn.models import pretrained as hub
from semattn.models.config import Config, La, Tai, Transformer, Zhuang
from semattn.models.network import (
    Network,
    la_network,
    tai_network,
    transformer_network,
    zhuang_network,
)
from semattn.models.piece_reader import PieceReader
from semattn.models.readers import ChainReader, Reader, TreeReader
from semattn.text.corpora import Pair, sentences
from semattn.text.features import extract
from semattn.text.parsing import vocabulary
from semattn.text.vectors import fingerprint, initial_table, load_vectors

KINDS: dict[str, type[Config]] = {kind.__name__: kind for kind in (Tai, La, Zhuang, Transformer)}


@dataclass(frozen=True)
class Survey:
    """What a model takes from its training data, beside its weights."""

    vocabulary: list[str] = field(default_factory=list)
    features: int = 0
    #: The hash of what a saved model reads again: a file of frozen vectors, or a transformer.
    vectors: str = ""


@dataclass
class Parts:
    reader: Reader
    network: Network
    survey: Survey


def survey(config: Config, train: Sequence[Pair]) -> Survey:
    if isinstance(config, Tai | La):
        return Survey(vectors=fingerprint(config.vectors))
    if isinstance(config, Transformer):
        return Survey(vectors=hub.fingerprint(hub.load(config.encoder)[0]))
    assert isinstance(config, Zhuang)
    if config.encoder == config.features == "none":
        raise SemattnError("A model needs an encoder or pair features. Both are 'none'.")
    features = extract(config.features, [train[0].left], [train[0].right]).shape[1]
    return Survey(vocabulary(sentences(train)), features)


def assemble(config: Config, survey: Survey, pretrained: bool = True) -> Parts:
    """The same config gives the same initial weights. A model whose weights are about to be
    loaded can do without `pretrained` embeddings."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        return Parts(*_build(config, survey, pretrained), survey)


def _build(config: Config, survey: Survey, pretrained: bool) -> tuple[Reader, Network]:
    if isinstance(config, Zhuang):
        name = config.vectors if pretrained else "random"
        table = initial_table(name, survey.vocabulary, config.dimensions, config.seed)
        scaled = config.embedding_length * torch.from_numpy(table)
        return ChainReader(survey.vocabulary), zhuang_network(config, scaled, survey.features)
    if isinstance(config, Transformer):
        model, tokenizer = hub.load(config.encoder)
        if survey.vectors and survey.vectors != hub.fingerprint(model):
            raise SemattnError(f"{config.encoder} has changed since this model was trained on it.")
        torch.manual_seed(config.seed)  # Loading may draw numbers, in some releases and not others.
        reader = PieceReader(tokenizer)
        return reader, transformer_network(config, model, reader.markers)
    assert isinstance(config, Tai | La)
    if fingerprint(config.vectors) != survey.vectors:
        raise SemattnError(f"{config.vectors} has changed since this model was trained on it.")
    vectors = load_vectors(config.vectors)
    if isinstance(config, Tai):
        return TreeReader(vectors), tai_network(config, vectors.size)
    return TreeReader(vectors, config.rows == "postorder"), la_network(config, vectors.size)
