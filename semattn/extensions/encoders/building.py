"""How a transformer reads and is built, as `training.building` has it for the papers' models."""

import torch

from semattn.extensions.encoders import hub, lora, pretrained
from semattn.extensions.encoders.reader import PieceReader
from semattn.extensions.encoders.subwords import WordPieces
from semattn.models.config import Transformer, Vocabulary
from semattn.models.network import Network


def vocabulary(config: Transformer) -> Vocabulary:
    if config.pooling == "own":
        return Vocabulary()
    model, _ = pretrained.load(config.encoder)
    return Vocabulary(vectors=hub.sample_hash(pretrained.arrays(model)))


def transformer(config: Transformer, known: Vocabulary) -> tuple[PieceReader, Network]:
    if config.pooling == "own":
        from semattn.extensions.encoders import own_pooling  # Its library is slow to import.

        subwords, network = own_pooling.network(config)
        return PieceReader(subwords), network
    model, tokenizer = pretrained.load(config.encoder)
    hub.check_unchanged(config.encoder, pretrained.arrays(model), known.vectors)
    torch.default_generator.manual_seed(config.seed)  # Loading may have drawn numbers.
    unknown = tokenizer.unk_token_id or 0
    subwords = WordPieces(tokenizer.backend_tokenizer, unknown, name_emoji=True)
    return PieceReader(subwords), lora.transformer_network(config, model, subwords.specials)
