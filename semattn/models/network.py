"""The siamese network that all the models share, and how each config fills it in."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from semattn.models.attention import Attention, Uniform, by_length, pool
from semattn.models.batch import Batch
from semattn.models.config import La, Tai, Vocabulary, Zhuang
from semattn.models.gru import BiGRU, BiLSTM, NoEncoder
from semattn.models.heads import CosineHead, LaHead, Prediction, Squash, TaiHead, ZhuangHead
from semattn.models.own_parts import (
    OwnAttention,
    OwnCell,
    OwnEncoder,
    OwnLaHead,
    OwnSquash,
    OwnZhuangHead,
)
from semattn.models.readers import Reader
from semattn.models.tree import TreeLSTM


class Network(nn.Module):
    """Encoder -> token states -> attention -> sentence vector. `head` scores two such vectors."""

    #: The slope and intercept that put a score on the gold scale. See `training.loop.calibrate`.
    calibration: Tensor
    #: Whether the states are normalised, and their norms go into the attention.
    unit_states = False
    #: Whether the sentence vector is a weighted sum over all the tokens, unlike a [CLS] state.
    is_additive = True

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

    def snapshot(self) -> dict[str, Tensor]:
        return {name: value.clone() for name, value in self.learned().items()}

    def attended(self, batch: Batch, inputs: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The states [tokens, size] and the attention [texts, hops, longest]."""
        H = self.encoder(self.encoder.embed(batch) if inputs is None else inputs, batch)
        return self.attend_to(H, batch)

    def attend_to(self, H: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        A = self.attention(H, batch)
        return (nn.functional.normalize(H), by_length(A, H, batch)) if self.unit_states else (H, A)

    def forward(self, batch: Batch, inputs: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The sentence vectors [texts, size] and the attention."""
        H, A = self.attended(batch, inputs)
        return self.squash(pool(A, H, batch)), A

    def weights(self, batch: Batch, by_norm: bool) -> Tensor:
        H, A = self.attended(batch)
        return by_length(A, H, batch) if by_norm else A

    def terms(self, H: Tensor, A: Tensor) -> Tensor:
        """[tokens, size]: what each token adds to one text's vector, from that text's states and
        its attention [hops, tokens]."""
        terms = A.T[:, :, None] * H[:, None]
        split: Any = getattr(self.squash, "split", None)
        return split(terms, A) if split else terms.flatten(1)

    def score(self, left: Tensor, right: Tensor, features: Tensor | None = None) -> Tensor:
        """Scores on the gold scale, from sentence vectors."""
        slope, intercept = self.calibration
        score: Tensor = slope * self.head(left, right, features).score + intercept
        return score


@dataclass
class Parts:
    reader: Reader
    network: Network
    vocabulary: Vocabulary


class OwnHalves(nn.Module):
    """A head for two towers. It reads the left text's first half, and the right text's second."""

    symmetric = False

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.head = head

    def forward(self, left: Tensor, right: Tensor, features: Tensor | None) -> Prediction:
        found: Prediction = self.head(left.chunk(2, -1)[0], right.chunk(2, -1)[1], features)
        return found


class TwoTowers(Network):
    """Separate weights for the two sides. A text may stand on either, so its vector holds both
    towers' vectors, and its attention both towers' hops."""

    def __init__(self, left: Network, right: Network) -> None:
        super().__init__(left.encoder, left.attention, OwnHalves(left.head), left.squash)
        self.right = Network(right.encoder, right.attention, nn.Identity(), right.squash)

    def forward(self, batch: Batch, inputs: Tensor | None = None) -> tuple[Tensor, Tensor]:
        (k, A), (right_k, right_A) = super().forward(batch, inputs), self.right(batch, inputs)
        return torch.cat([k, right_k], dim=1), torch.cat([A, right_A], dim=1)

    def weights(self, batch: Batch, by_norm: bool) -> Tensor:
        sides = super().weights(batch, by_norm), self.right.weights(batch, by_norm)
        return torch.cat(sides, dim=1)


def tai_network(config: Tai, inputs: int) -> Network:
    encoder = TreeLSTM(inputs, config.memory, cells=True)
    return Network(encoder, Uniform(roots_only=True), TaiHead(config))


def la_network(config: La, inputs: int) -> Network:
    if config.towers:
        shared = replace(config, towers=None)
        left = la_network(shared, inputs)
        right = deepcopy(left) if config.towers == "copied" else la_network(shared, inputs)
        return TwoTowers(left, right)
    size, hops = config.memory, 1 if config.pooling == "mean" else config.hops
    encoder = OwnCell(config.encoder, inputs, size) if config.encoder else TreeLSTM(inputs, size)
    attention = OwnAttention(config, size, hops) if config.attention else _la_attention(config)
    head: nn.Module
    if config.head == "pair":
        head = LaHead(config)
    elif config.head == "cosine":
        head = CosineHead(config.lowest, config.highest)
    else:
        head = OwnLaHead(config, config.sentence_size)
    squash = OwnSquash(config, size) if config.squash else Squash(config, hops)
    return Network(encoder, attention, head, squash)


def _la_attention(config: La) -> nn.Module:
    if config.pooling == "mean":
        return Uniform()
    learned = Attention(
        config.memory, config.attention_units, config.hops, config.attention_dropout
    )
    for weight in learned.parameters():
        nn.init.uniform_(weight, -0.1, 0.1)
    # The control has drawn these weights too, so that its other weights are the same.
    return Uniform(hops=config.hops) if config.pooling == "uniform" else learned


def zhuang_network(config: Zhuang, table: Tensor, features: int) -> Network:
    head = OwnZhuangHead if config.head else ZhuangHead
    if config.encoder == "none":
        return Network(NoEncoder(), Uniform(), head(config, 0, features))
    kind, size = {"gru": BiGRU, "lstm": BiLSTM}.get(config.encoder), 2 * config.memory
    encoder = kind(table, config.memory, config.word_dropout) if kind else OwnEncoder(config, table)
    attention: nn.Module
    if config.attention:
        attention = OwnAttention(config, size, hops=1)
    else:
        attention = Attention(size, config.attention_units, hops=1)
        attention = Uniform() if config.pooling == "mean" else attention
    return Network(encoder, attention, head(config, size, features))
