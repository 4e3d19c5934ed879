"""The siamese network that all the models share, and how each config fills it in."""

from typing import Any

import torch
from torch import Tensor, nn

from semattn.models.attention import Attention, Uniform, pool
from semattn.models.batch import Batch
from semattn.models.config import La, Tai, Transformer, Zhuang
from semattn.models.gru import BiGRU, NoEncoder
from semattn.models.heads import CosineHead, LaHead, Squash, TaiHead, ZhuangHead
from semattn.models.transformer import Markers, Pretrained
from semattn.models.tree import TreeLSTM


class Network(nn.Module):
    """Encoder -> token states -> attention -> sentence vector. `head` scores two such vectors."""

    #: The slope and intercept that put a score on the gold scale. See `training.loop.calibrate`.
    calibration: Tensor

    def __init__(
        self, encoder: Any, attention: nn.Module, head: nn.Module, squash: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.encoder, self.attention, self.head = encoder, attention, head
        self.squash = squash or nn.Flatten()
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    @property
    def device(self) -> torch.device:
        return self.calibration.device

    def learned(self) -> dict[str, Tensor]:
        """What a saved model holds: all but the weights of a frozen, pretrained encoder."""
        frozen = {name for name, weight in self.named_parameters() if not weight.requires_grad}
        return {name: value for name, value in self.state_dict().items() if name not in frozen}

    def forward(self, batch: Batch, inputs: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The sentence vectors [texts, size] and the attention [texts, hops, longest]."""
        H = self.encoder(self.encoder.embed(batch) if inputs is None else inputs, batch)
        A = self.attention(H, batch)
        return self.squash(pool(A, H, batch)), A

    def shares(self, batch: Batch) -> Tensor:
        """[tokens, size]: the part of one text's vector that each of its tokens adds."""
        H = self.encoder(self.encoder.embed(batch), batch)
        (A,) = self.attention(H, batch)
        terms = A.T[:, :, None] * batch.pad(H)[0, :, None]
        return self.squash.split(terms, A) if isinstance(self.squash, Squash) else terms.flatten(1)

    def score(self, left: Tensor, right: Tensor, features: Tensor | None = None) -> Tensor:
        """Scores on the gold scale, from sentence vectors."""
        slope, intercept = self.calibration
        score: Tensor = slope * self.head(left, right, features).score + intercept
        return score


def tai_network(config: Tai, inputs: int) -> Network:
    encoder = TreeLSTM(inputs, config.memory, cells=True)
    return Network(encoder, Uniform(roots_only=True), TaiHead(config))


def la_network(config: La, inputs: int) -> Network:
    encoder = TreeLSTM(inputs, config.memory)
    attention: nn.Module = Uniform()
    hops = 1
    if config.pooling == "attention":
        hops = config.hops
        attention = Attention(config.memory, config.attention_units, hops, config.attention_dropout)
        for weight in attention.parameters():
            nn.init.uniform_(weight, -0.1, 0.1)
    head = LaHead(config) if config.head == "pair" else CosineHead(config.lowest, config.highest)
    return Network(encoder, attention, head, Squash(config, hops))


def zhuang_network(config: Zhuang, table: Tensor, features: int) -> Network:
    if config.encoder == "none":
        return Network(NoEncoder(), Uniform(), ZhuangHead(config, 0, features))
    encoder, size = BiGRU(table, config.memory, config.word_dropout), 2 * config.memory
    attention = Attention(size, config.attention_units, hops=1)
    return Network(encoder, attention, ZhuangHead(config, size, features))


def transformer_network(config: Transformer, model: Any, markers: Markers) -> Network:
    """Before any training, this is the pretrained model with its usual mean pooling."""
    encoder = Pretrained(model, markers, config)
    attention: nn.Module = Uniform()
    if config.pooling == "attention":
        attention = Attention(model.config.hidden_size, config.attention_units, hops=1)
        nn.init.zeros_(attention.W2.weight)
    return Network(encoder, attention, CosineHead(config.lowest, config.highest))
