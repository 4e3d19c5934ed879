"""From pooled states to a sentence vector, and from two sentence vectors to a score."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from semattn.models.config import La, Tai, Zhuang
from semattn.models.layers import Dropout, Linear, product_dtype


class Prediction(NamedTuple):
    score: Tensor  # [pairs]
    log_p: Tensor | None = None  # [pairs, classes], from the heads that have classes


class Squash(nn.Module):
    """La's batched dot, F = relu(M W_f), then the squash of the hops, k = F^T w_s + b_s."""

    def __init__(self, config: La, hops: int) -> None:
        super().__init__()
        matrices = hops if config.hop_matrices == "separate" else 1
        bound = 1.0 if config.hop_init == "wide" else config.memory**-0.5
        biases = config.sentence_size if config.squash_bias == "vector" else 1
        self.W_f = _uniform(bound, matrices, config.memory, config.sentence_size)
        self.w_s = _uniform(hops**-0.5, hops, 1)
        self.b_s = _uniform(hops**-0.5, biases)
        self.relu = config.squash_relu

    def dot(self, M: Tensor) -> Tensor:  # [texts, hops, memory] -> [texts, hops, sentence_size]
        low = product_dtype(self.W_f)
        M, W_f = M.to(low), self.W_f.to(low)
        return M @ W_f.squeeze(0) if len(W_f) == 1 else (M.transpose(0, 1) @ W_f).transpose(0, 1)

    def forward(self, M: Tensor) -> Tensor:
        F = self.dot(M).relu()
        k = (F * self.w_s.to(F.dtype)).sum(dim=1).to(M.dtype) + self.b_s
        return k.relu() if self.relu else k

    def split(self, terms: Tensor, A: Tensor) -> Tensor:
        """One text's vector as a sum over its tokens, from `terms` [tokens, hops, memory].

        Once it is known which units the whole text turns on, the squash is linear. The bias is
        shared out by attention.
        """
        M = terms.sum(dim=0, keepdim=True)
        k = (self.dot(terms) * (self.dot(M) > 0) * self.w_s).sum(dim=1)
        k = k + A.mean(dim=0)[:, None] * self.b_s
        return k * (self(M) > 0) if self.relu else k


class UnitLength(nn.Module):
    def forward(self, M: Tensor) -> Tensor:
        return nn.functional.normalize(M.flatten(1))


def _uniform(bound: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class Classes(nn.Linear):
    """A softmax over the whole-number scores, and its expected value."""

    def __init__(self, inputs: int, lowest: int, highest: int) -> None:
        super().__init__(inputs, highest - lowest + 1)
        self.lowest = lowest

    def forward(self, hidden: Tensor) -> Prediction:  # type: ignore[override]
        log_p = super().forward(hidden).log_softmax(dim=-1)
        values = self.lowest + torch.arange(self.out_features, device=hidden.device)
        return Prediction((log_p.exp() * values).sum(dim=-1), log_p)


class TaiHead(nn.Module):
    """One sigmoid layer over the product and the absolute difference."""

    symmetric = True

    def __init__(self, config: Tai) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * config.memory, config.hidden)
        self.classes = Classes(config.hidden, config.lowest, config.highest)

    def forward(self, left: Tensor, right: Tensor, features: Tensor | None) -> Prediction:
        pair = torch.cat([left * right, (left - right).abs()], dim=-1)
        return self.classes.forward(self.hidden(pair).sigmoid())


class LaHead(nn.Module):
    """Two layers over the difference, the product and the mean."""

    def __init__(self, config: La) -> None:
        super().__init__()
        activations = {"leaky_relu": nn.LeakyReLU, "relu": nn.ReLU, "tanh": nn.Tanh}
        self.symmetric = config.difference == "absolute"
        self.mlp = nn.Sequential(
            Dropout(config.dropout),
            Linear(3 * config.sentence_size, config.hidden),
            activations[config.nonlinearity](),
            Dropout(config.dropout),
            Linear(config.hidden, config.second_hidden),
            nn.Sigmoid(),
            Dropout(config.dropout if config.output_dropout else 0.0),
        )
        self.classes = Classes(config.second_hidden, config.lowest, config.highest)

    def forward(self, left: Tensor, right: Tensor, features: Tensor | None) -> Prediction:
        difference = (left - right).abs() if self.symmetric else left - right
        pair = torch.cat([difference, left * right, (left + right) / 2], dim=-1)
        return self.classes.forward(self.mlp(pair))


class ZhuangInputs(nn.Module):
    """What Zhuang and Chang's head reads. Our tuned model adds dropout and scales the features."""

    symmetric = False
    centre: Tensor
    spread: Tensor  # The standard deviations over the feature scale. Saved models name it so.

    def __init__(self, config: Zhuang, features: int) -> None:
        super().__init__()
        self.standardize, self.dropout = config.scaling == "standard", Dropout(config.dropout)
        self.scale = config.feature_gain or 1.0
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def fit_scaling(self, features: np.ndarray) -> None:
        """Take each feature's mean and standard deviation from the training pairs."""
        if self.standardize:
            std = features.std(axis=0)
            self.centre.copy_(torch.from_numpy(features.mean(axis=0)))
            self.spread.copy_(torch.from_numpy(np.where(std > 1e-6, std, 1) / self.scale))

    def inputs(self, left: Tensor, right: Tensor, features: Tensor | None) -> list[Tensor]:
        scaled = left[:, :0] if features is None else (features - self.centre) / self.spread
        return [self.dropout(left), self.dropout(right), scaled]


class ZhuangHead(ZhuangInputs):
    """One tanh layer over both sentence vectors and the pair's features."""

    def __init__(self, config: Zhuang, size: int, features: int) -> None:
        super().__init__(config, features)
        self.U = Linear(2 * size + features, config.hidden)
        self.classes = Classes(config.hidden, config.lowest, config.highest)

    def forward(self, left: Tensor, right: Tensor, features: Tensor | None) -> Prediction:
        pair = torch.cat(self.inputs(left, right, features), dim=-1)
        return self.classes.forward(self.U(pair).tanh())


class CosineHead(nn.Module):
    """The cosine, stretched over the scale by a learned line. It needs one vector for each text."""

    symmetric = True

    def __init__(self, lowest: int, highest: int) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.tensor(float(highest - lowest)))
        self.intercept = nn.Parameter(torch.tensor(float(lowest)))

    def line(self, cosine: Tensor) -> Tensor:
        return self.slope * cosine + self.intercept

    def forward(self, left: Tensor, right: Tensor, features: Tensor | None) -> Prediction:
        return Prediction(self.line(torch.cosine_similarity(left, right, dim=-1)))
