"""A pretrained transformer as an encoder: frozen, with LoRA matrices that we train."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semattn.extensions.encoders.subwords import Markers, windows
from semattn.extensions.encoders.word_states import at_depths
from semattn.models.attention import Attention, Uniform
from semattn.models.batch import Batch, Ragged, layout, tensors
from semattn.models.config import Transformer
from semattn.models.heads import CosineHead, UnitLength
from semattn.models.layers import low_linear, product_dtype
from semattn.models.network import Network

#: One more call of the transformer costs about as much as this many padding tokens.
CALL = 48


@dataclass
class PieceBatch(Batch):
    """Windows of like length are padded together, into a group."""

    ids: Tensor  # [tokens]
    #: For each group, [windows, width]: a place in `ids`, or past its end a special token, or -1.
    groups: list[Tensor]
    place: Tensor  # [tokens]: where each token lies in the groups, laid end to end


def buckets(lengths: np.ndarray) -> list[np.ndarray]:
    """Cut windows into groups, wherever a cut saves more padding than another call costs."""
    order = np.argsort(-lengths, kind="stable")
    saved = (lengths.max() - lengths[order]) * np.arange(len(order), 0, -1)
    if saved.max() <= CALL:
        return [order]
    halves = np.split(order, [saved.argmax()])
    return [half[group] for half in halves for group in buckets(lengths[half])]


class Pieces:
    """Texts as the ids of their subword tokens, without the special tokens."""

    def __init__(self, ids: Sequence[Sequence[int]], specials: Markers, window: int) -> None:
        self.ids, self.specials, self.window = Ragged(ids), specials, window
        self.lengths = self.ids.lengths

    def batch(self, rows: np.ndarray, device: torch.device) -> PieceBatch:
        lengths, ids = self.lengths[rows], self.ids[rows]
        texts = np.split(np.arange(len(ids)), lengths.cumsum()[:-1])
        parts = [part for text in texts for part in windows(text, self.window)]
        special = len(ids) + np.arange(sum(map(len, self.specials)))
        before, after = np.split(special, [len(self.specials.before)])
        groups = []
        for members in buckets(np.array([len(part) for part in parts])):
            group = np.full((len(members), len(parts[members[0]]) + len(special)), -1)
            for row, i in zip(group, members, strict=True):
                row[: len(parts[i]) + len(special)] = np.concatenate([before, parts[i], after])
            groups.append(group)
        flat = np.concatenate([group.ravel() for group in groups])
        place = np.argsort(flat, kind="stable")[(flat < 0).sum() :][: len(ids)]
        mask, slots, owner = layout(lengths, device)
        own, where = tensors(device, ids, place)
        return PieceBatch(mask, slots, owner, own, tensors(device, *groups), where)


class LowRank(nn.Module):
    """A frozen linear layer W, used as W + BA. B is initialised to 0 (Hu et al. 2022)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.A = nn.Parameter(torch.randn(rank, frozen.in_features) * frozen.in_features**-0.5)
        self.B = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        W, bias, rows = self.frozen.weight, self.frozen.bias, x.flatten(0, -2)
        if not self.training and len(rows) > 500:  # Then it is cheaper to add the matrices.
            return nn.functional.linear(x, W.addmm(self.B, self.A), bias)
        if product_dtype(W) == torch.bfloat16:
            y = low_linear(rows, self._low_W, bias)
        else:
            y = nn.functional.linear(rows, W, bias)
        return y.addmm_(rows @ self.A.T, self.B.T).unflatten(0, x.shape[:-1])

    @cached_property
    def _low_W(self) -> Tensor:
        return self.frozen.weight.bfloat16()


class Pretrained(nn.Module):
    """One state for each subword token.

    The special tokens' states are divided among the rest of their window. So every state belongs
    to a word, and yet the mean of the states points where the pretrained model's own mean does.
    """

    specials: Tensor
    batch_per_thread = True  # See `models.predict.encode`.

    def __init__(self, model: Any, specials: Markers, config: Transformer) -> None:
        super().__init__()
        self.model, self.by_norm = model.requires_grad_(False), config.pooling == "length"
        self.register_buffer("specials", torch.tensor([*specials.before, *specials.after]), False)
        for name, module in list(model.named_modules()):
            layer = next((int(part) for part in name.split(".") if part.isdecimal()), 0)
            if isinstance(module, nn.Dropout):
                module.p = config.dropout
            is_tuned = config.rank and layer >= (config.frozen_layers or 0)
            if isinstance(module, nn.Linear) and is_tuned:
                model.set_submodule(name, LowRank(module, config.rank))

    @torch.no_grad()
    def shrink(self, share: float) -> None:
        """Move back towards the pretrained weights: W + BA becomes W + share × BA."""
        for module in self.modules():
            if isinstance(module, LowRank):
                module.B.mul_(share)

    def embed(self, batch: PieceBatch) -> Tensor:
        vectors: Tensor = self.model.get_input_embeddings()(batch.ids)
        return vectors

    def forward(self, vectors: Tensor, batch: PieceBatch) -> Tensor:
        return self.layers(vectors, batch, ())[0]

    def layers(self, vectors: Tensor, batch: PieceBatch, depths: Sequence[float]) -> list[Tensor]:
        """The states that are pooled, and then those at `depths`. Each is [tokens, size]."""
        table = torch.cat([vectors, self.model.get_input_embeddings()(self.specials.long())])
        groups = []
        for group in batch.groups:
            present, is_special = group >= 0, group >= len(vectors)
            given = {"inputs_embeds": table[group], "attention_mask": present.long()}
            output = self.model(**given, output_hidden_states=bool(depths))
            H = self.shared_out(output[0], present, is_special)
            groups.append([S.flatten(0, 1) for S in (H, *at_depths(output.hidden_states, depths))])
        return [torch.cat(each).index_select(0, batch.place) for each in zip(*groups, strict=True)]

    def shared_out(self, H: Tensor, present: Tensor, is_special: Tensor) -> Tensor:
        """Uniformly, or else in proportion to the states' norms, if those are the weights."""
        own = (present & ~is_special) * (H.norm(dim=-1) if self.by_norm else 1.0)
        return H + (own / own.sum(dim=1, keepdim=True))[..., None] * (is_special[:, None].to(H) @ H)


def transformer_network(config: Transformer, model: Any, specials: Markers) -> Network:
    """Before any training, this is the pretrained model with its usual mean pooling."""
    encoder = Pretrained(model, specials, config)
    attention: nn.Module = Uniform()
    if config.pooling == "attention":
        attention = Attention(model.config.hidden_size, config.attention_units, hops=1)
        nn.init.zeros_(attention.W2.weight)
    head = CosineHead(config.lowest, config.highest)
    return Network(encoder, attention, head, UnitLength() if config.pooling == "length" else None)
