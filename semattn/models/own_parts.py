"""A reader's own encoder, attention, squash or head, fitted into our network.

Their classes take plain tensors, and these wrappers give them those. A class that gives the wrong
shape is named at its first call.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semattn import custom
from semattn.errors import SemattnError
from semattn.models.batch import Batch, tensors
from semattn.models.config import Config, Zhuang
from semattn.models.forest import TreeBatch
from semattn.models.gru import ChainBatch, Embedded
from semattn.models.heads import Prediction, ZhuangInputs
from semattn.models.layers import Dropout

#: The name and size of each axis of a tensor.
type Shape = dict[str, int]


def make(part: str, name: str, **arguments: object) -> Any:
    """An instance of the class that a config names."""
    kind = custom.find(name, {}, part)
    try:
        module = kind(*arguments.values())
    except TypeError as error:
        call = f"{kind.__name__}({', '.join(arguments)})"
        raise SemattnError(f"Your {part} is made as {call}, which failed: {error}") from error
    if not isinstance(module, nn.Module):
        raise SemattnError(f"Your {part}, {kind.__name__}, must be a subclass of torch.nn.Module.")
    return module


def _call(part: str, module: nn.Module, *inputs: Tensor) -> Any:
    try:
        return module(*inputs)
    except (RuntimeError, TypeError, IndexError, ValueError) as error:
        shapes = ", ".join(str(list(each.shape)) for each in inputs)
        raise SemattnError(
            f"Your {part}, {type(module).__name__}, failed on inputs of shape {shapes}: {error}"
        ) from error


def _shaped(part: str, module: nn.Module, found: Any, shape: Shape) -> Tensor:
    if isinstance(found, Tensor) and list(found.shape) == list(shape.values()):
        return found
    gave = list(found.shape) if isinstance(found, Tensor) else f"a {type(found).__name__}"
    raise SemattnError(
        f"Your {part}, {type(module).__name__}, must give the shape [{', '.join(shape)}]. "
        f"Here that is {list(shape.values())}, and it gave {gave}."
    )


class OwnEncoder(Embedded):
    """For a chain of words. `Kind(inputs, size)` is called with padded word vectors and their
    mask, and gives a state for each word."""

    def __init__(self, config: Zhuang, table: Tensor) -> None:
        super().__init__(table, config.word_dropout)
        self.size = 2 * config.memory
        self.own = make("encoder", config.encoder, inputs=table.shape[1], size=self.size)

    def forward(self, vectors: Tensor, batch: ChainBatch) -> Tensor:
        for module in self.own.modules():
            if vectors.is_cuda and isinstance(module, nn.RNNBase):
                module.train(torch.is_grad_enabled())  # cuDNN gives gradients in this mode alone.
        words = batch.word.view(-1).index_select(0, batch.cell[::2]) // 2
        states = _call("encoder", self.own, batch.pad(vectors.index_select(0, words)), batch.mask)
        texts, longest = batch.mask.shape
        shape = {"texts": texts, "words": longest, "size": self.size}
        return (
            _shaped("encoder", self.own, states, shape).flatten(0, 1).index_select(0, batch.slots)
        )


def _calls(size: int, parent: np.ndarray, child: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """For each call of a cell, some nodes whose children are done, and those [nodes, children].
    Each call takes the largest such group, so that there are few calls."""
    counts = np.bincount(parent, minlength=size)
    first_edge, is_done = counts.cumsum() - counts, np.zeros(size, bool)
    while not is_done.all():
        is_ready = ~is_done & (np.bincount(parent, is_done[child], size) == counts)
        count = np.bincount(counts[is_ready]).argmax()
        nodes = np.flatnonzero(is_ready & (counts == count))
        is_done[nodes] = True
        yield nodes, child[first_edge[nodes, None] + np.arange(count)]


class OwnCell(nn.Module):
    """For a tree. `Kind(inputs, size)` is called with some nodes' word vectors and their children's
    h and c, and gives those nodes' h and c.

    The nodes of one call have the same number of children, so the cell meets no padding. The
    children are in no particular order.
    """

    def __init__(self, name: str, inputs: int, size: int) -> None:
        super().__init__()
        self.own, self.size = make("encoder", name, inputs=inputs, size=size), size

    def embed(self, batch: TreeBatch) -> Tensor:
        return batch.vectors

    def forward(self, vectors: Tensor, batch: TreeBatch) -> Tensor:
        parent, child = batch.parent.cpu().numpy(), batch.child.cpu().numpy()
        states = vectors.new_zeros(0, 2, self.size)  # [nodes so far, h and c, size]
        row = np.empty(len(batch.word), np.int64)  # Each node's place in those.
        for nodes, children in _calls(len(row), parent, child):
            row[nodes] = len(states) + np.arange(len(nodes))
            own, below = tensors(vectors.device, nodes, row[children].ravel())
            h, c = states.index_select(0, below).view(*children.shape, 2, self.size).unbind(2)
            x = vectors.index_select(0, batch.word[own])
            states = torch.cat([states, self._cell(x, h, c)])
        return states[:, 0].index_select(0, tensors(vectors.device, row)[0][batch.node])

    def _cell(self, x: Tensor, h: Tensor, c: Tensor) -> Tensor:
        both = _call("encoder", self.own, x, h, c)
        if not isinstance(both, tuple | list) or len(both) != 2:
            raise SemattnError(
                f"Your encoder, {type(self.own).__name__}, must give two tensors, h and c, each of "
                "the shape [nodes, size]."
            )
        shape = {"nodes": len(x), "size": self.size}
        return torch.stack([_shaped("encoder", self.own, each, shape) for each in both], dim=1)


class OwnAttention(nn.Module):
    """`Kind(size, config)` is called with padded states and their mask, and gives each hop's
    weights. Texts of like length go together, since padding would cost most of the time."""

    def __init__(self, config: Config, size: int, hops: int) -> None:
        super().__init__()
        self.own = make("attention", vars(config)["attention"], size=size, config=config)
        self.hops = hops
        for name, module in list(self.own.named_modules()):
            if type(module) is nn.Dropout:  # Ours does the same, several times as fast.
                self.own.set_submodule(name, Dropout(module.p))

    def forward(self, H: Tensor, batch: Batch) -> Tensor:
        lengths = batch.mask.sum(dim=1).cpu().numpy()
        firsts, kinds = lengths.cumsum() - lengths, np.ceil(np.log2(lengths.clip(min=8)) * 2)
        groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
        masks = [np.arange(lengths[rows].max()) < lengths[rows, None] for rows in groups]
        # Padding reads a last row, of zeros.
        places = [
            np.where(mask, firsts[rows, None] + np.arange(mask.shape[1]), len(H)).ravel()
            for rows, mask in zip(groups, masks, strict=True)
        ]
        place, back = tensors(H.device, np.concatenate(places), np.concatenate(groups).argsort())
        padded = nn.functional.pad(H, (0, 0, 0, 1)).index_select(0, place)
        each = zip(padded.split([*map(len, places)]), tensors(H.device, *masks), strict=True)
        found = [
            self._weights(rows.view(*mask.shape, -1), mask, lengths.max()) for rows, mask in each
        ]
        return torch.cat(found).index_select(0, back)

    def _weights(self, H: Tensor, mask: Tensor, longest: int) -> Tensor:
        shape = {"texts": len(mask), "hops": self.hops, "words": mask.shape[1]}
        A = _shaped("attention", self.own, _call("attention", self.own, H, mask), shape)
        if (A.detach() * ~mask[:, None]).abs().max() > 1e-6:
            raise SemattnError(
                f"Your attention, {type(self.own).__name__}, gives weight to padding, so a text's "
                "vector would depend on its batch. Its weights must be 0 where the mask is False."
            )
        return nn.functional.pad(A, (0, longest - mask.shape[1]))


class OwnSquash(nn.Module):
    """`Kind(size, config)` is called with each hop's pooled states, and gives sentence vectors."""

    def __init__(self, config: Config, size: int) -> None:
        super().__init__()
        self.own = make("squash", vars(config)["squash"], size=size, config=config)
        self.size = vars(config)["sentence_size"]

    def forward(self, M: Tensor) -> Tensor:
        shape = {"texts": len(M), "sentence_size": self.size}
        return _shaped("squash", self.own, _call("squash", self.own, M), shape)


def _prediction(module: nn.Module, scale: range, *inputs: Tensor) -> Prediction:
    """A head gives log-probabilities of the whole-number scores, or else the scores themselves."""
    found, pairs = _call("head", module, *inputs), len(inputs[0])
    if isinstance(found, Tensor) and found.shape == (pairs,):
        return Prediction(found)
    log_p = _shaped("head", module, found, {"pairs": pairs, "classes": len(scale)})
    if log_p.detach().logsumexp(dim=1).abs().max() > 1e-3:
        raise SemattnError(
            f"Your head, {type(module).__name__}, must give log-probabilities. End it with "
            "log_softmax, or give one score for each pair."
        )
    return Prediction(log_p.exp() @ log_p.new_tensor(scale), log_p)


class OwnLaHead(nn.Module):
    """`Kind(size, config)` is called with the left and the right sentence vectors."""

    symmetric = False

    def __init__(self, config: Config, size: int) -> None:
        super().__init__()
        self.own = make("head", vars(config)["head"], size=size, config=config)
        self.classes = range(config.lowest, config.highest + 1)

    def forward(self, left: Tensor, right: Tensor, features: Tensor | None) -> Prediction:
        return _prediction(self.own, self.classes, left, right)


class OwnZhuangHead(ZhuangInputs):
    """`Kind(size, features, config)` is called with both sentence vectors and the pair features."""

    def __init__(self, config: Zhuang, size: int, features: int) -> None:
        super().__init__(config, features)
        self.own = make("head", str(config.head), size=size, features=features, config=config)
        self.classes = range(config.lowest, config.highest + 1)

    def forward(self, left: Tensor, right: Tensor, features: Tensor | None) -> Prediction:
        return _prediction(self.own, self.classes, *self.inputs(left, right, features))
