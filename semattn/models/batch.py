"""What every encoder takes in and gives out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor


@dataclass
class Batch:
    """Texts laid end to end. An encoder returns one state for each token, with no padding."""

    mask: Tensor  # [texts, longest]: True where a text has a token
    slots: Tensor  # [tokens]: each token's place in the flattened mask
    owner: Tensor  # [tokens]: the text that each token belongs to

    def pad(self, values: Tensor, fill: float = 0.0) -> Tensor:
        """[tokens, d] -> [texts, longest, d]"""
        padded = values.new_full((self.mask.numel(), values.shape[1]), fill)
        return padded.index_copy_(0, self.slots, values).view(*self.mask.shape, -1)

    def sum(self, values: Tensor) -> Tensor:
        """[tokens, d] -> [texts, d]"""
        return values.new_zeros(len(self.mask), values.shape[1]).index_add_(0, self.owner, values)


def layout(lengths: np.ndarray, device: torch.device) -> list[Tensor]:
    """The fields of a `Batch` of texts with these lengths."""
    mask = np.arange(lengths.max()) < lengths[:, None]
    return tensors(device, mask, np.flatnonzero(mask), np.nonzero(mask)[0])


def tensors(device: torch.device, *arrays: np.ndarray) -> list[Tensor]:
    """On CUDA, the host goes on without waiting for the copies."""
    return [torch.from_numpy(a).to(device, non_blocking=device.type == "cuda") for a in arrays]


class Ragged:
    """Rows of integers of different lengths, stored flat."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self.lengths = np.array([len(row) for row in rows], dtype=np.int64)
        self.starts = self.lengths.cumsum() - self.lengths
        self.values = np.array([value for row in rows for value in row], dtype=np.int64)

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Where the items of these rows lie in `values`."""
        lengths = self.lengths[rows]
        shift = self.starts[rows] - (lengths.cumsum() - lengths)
        places: np.ndarray = np.arange(lengths.sum()) + np.repeat(shift, lengths)
        return places

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.values[self.places(rows)]


class Texts(Protocol):
    """Texts prepared once for an encoder, from which any batch can be cut quickly."""

    lengths: np.ndarray

    def batch(self, rows: np.ndarray, device: torch.device) -> Batch: ...
