"""A bidirectional GRU that takes both directions of a whole batch a step at a time, unpadded."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from semattn.models.batch import Batch, Ragged, layout, tensors
from semattn.models.devices import without_tf32
from semattn.models.layers import Dropout, Linear, padded_rows, product_dtype, tanh


@dataclass
class ChainBatch(Batch):
    """A cell is one step of one text, in both directions. Cells are sorted by step, and then
    longest text first, so the texts that go on to the next step are a prefix of this one's."""

    ids: Tensor  # [distinct words]: rows of the embedding table
    word: Tensor  # [cells, 2]: each direction's word, as 2 * (place in `ids`) + direction
    cell: Tensor  # [tokens * 2]: each token's two states, as 2 * cell + direction
    step_sizes: list[int]


class Chains:
    """Texts as vocabulary ids. Unless `share` is off, a batch embeds each distinct word once."""

    def __init__(self, ids: Sequence[Sequence[int]], share: bool = True) -> None:
        self.ids, self.share = Ragged(ids), share
        self.lengths = self.ids.lengths

    def batch(self, rows: np.ndarray, device: torch.device) -> ChainBatch:
        lengths, ids = self.lengths[rows], self.ids[rows]
        ids, word = (
            np.unique(ids, return_inverse=True) if self.share else (ids, np.arange(len(ids)))
        )
        owner, position = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
        sizes = np.bincount(position)
        rank = np.argsort(np.argsort(-lengths, kind="stable"))
        steps = np.stack([position, lengths[owner] - 1 - position], axis=1)
        cell = 2 * ((sizes.cumsum() - sizes)[steps] + rank[owner, None]) + [0, 1]
        cell_word = np.empty(cell.size, dtype=np.int64)
        cell_word[cell] = 2 * word[:, None] + [0, 1]
        fields = layout(lengths, device) + tensors(
            device, ids, cell_word.reshape(-1, 2), cell.ravel()
        )
        return ChainBatch(*fields, step_sizes=sizes.tolist())  # type: ignore[misc, arg-type]


class _Operands:
    """One side of every step's product, kept in the product's type for the weights' gradient."""

    def __init__(self, batch: ChainBatch, width: int, like: Tensor) -> None:
        cells, first = len(batch.word), batch.step_sizes[0]
        self.starts = [0, *accumulate(batch.step_sizes[1:])]  # Step 0 starts from zeros.
        self.rows = padded_rows(cells - first, like.dtype)
        self.table = like.new_empty(2, self.rows + padded_rows(first, like.dtype), width)
        self.table[:, cells - first :] = 0

    def times(self, step: int, x: Tensor, U: Tensor) -> Tensor:
        """[rows, 2, k] by [2, k, n]: both directions at once."""
        rows, start = x.shape[0], self.starts[step - 1]
        self.table.narrow(1, start, rows).copy_(x.transpose(0, 1))
        product = torch.bmm(self.table.narrow(1, start, padded_rows(rows, U.dtype)), U)
        return product.to(x.dtype).transpose(0, 1)[:rows]

    def all(self) -> Tensor:
        return self.table[:, : self.rows]


def _steps(batch: ChainBatch, *tables: Tensor) -> list[tuple[Tensor, ...]]:
    return list(zip(*(table.split_with_sizes(batch.step_sizes) for table in tables), strict=True))


class _Recurrence(torch.autograd.Function):
    """The recurrence of `nn.GRU`, with its derivative written out, as for the Tree-LSTM.

    The inputs hold the gates in the order r, z, n, and U holds them as n, r, z. One row of
    gradients, [n by way of U, r, z, n], then serves both with no copy.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, U: Tensor, b_n: Tensor, batch: ChainBatch) -> Tensor:
        m, cells = U.shape[2], len(batch.word)
        with torch.inference_mode():
            inputs, U = inputs.view(-1, 3 * m), U.to(product_dtype(U))
            U_T, befores = U.mT.contiguous(), _Operands(batch, m, U)
            gates = inputs.new_empty(cells, 2, 3 * m)
            H, HU_n = inputs.new_empty(2, cells, 2, m).unbind()
            last = inputs.new_zeros(batch.step_sizes[0], 2, m)
            tables = batch.word, gates, gates[..., : 2 * m], *gates.chunk(3, -1), H, HU_n
            saved = []
            for t, (word, x, rz, r, z, n, h, hU_n) in enumerate(_steps(batch, *tables)):
                torch.index_select(inputs, 0, word.view(-1), out=x.view(-1, 3 * m))
                before = last[: h.shape[0]]
                hU = befores.times(t, before, U_T) if t else torch.zeros_like(x)
                rz.add_(hU[..., m:]).sigmoid_()
                tanh(n.addcmul_(r, torch.add(hU[..., :m], b_n, out=hU_n)), out=n)
                last = torch.lerp(n, before, z, out=h)
                saved.append((word, r, z, n, before, hU_n))
        ctx.saved, ctx.batch = (saved, befores, U), batch
        return H.view(-1, m).index_select(0, batch.cell).view(cells, 2 * m)

    @staticmethod
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        (saved, befores, U), batch = ctx.saved, ctx.batch
        m, cells = U.shape[2], len(batch.word)
        sigmoid_slope = torch.ops.aten.sigmoid_backward.grad_input
        tanh_slope = torch.ops.aten.tanh_backward.grad_input
        with torch.inference_mode():
            dH = d_states.new_empty(2 * cells, m).index_copy_(
                0, batch.cell, d_states.reshape(-1, m)
            )
            steps = dH.view(cells, 2, m).split_with_sizes(batch.step_sizes)
            by_word, dHU = dH.new_zeros(2 * len(batch.ids), 4 * m), _Operands(batch, 3 * m, U)
            scratch, carry = dH.new_empty(batch.step_sizes[0], 2, 4 * m), dH.new_zeros(0, 2, m)
            for t in reversed(range(len(steps))):
                dh, (word, r, z, n, before, hU_n) = steps[t], saved[t]
                d = scratch[: dh.shape[0]]
                dhU_n, dr, dz, dn = d.chunk(4, -1)
                dh[: carry.shape[0]].add_(carry)
                carry = dh * z
                sigmoid_slope((before - n).mul_(dh), z, grad_input=dz)
                tanh_slope(dh.sub_(carry), n, grad_input=dn)
                sigmoid_slope(dn * hU_n, r, grad_input=dr)
                torch.mul(dn, r, out=dhU_n)
                by_word.index_add_(0, word.view(-1), d.view(-1, 4 * m))
                if t:
                    carry.add_(dHU.times(t, d[..., : 3 * m], U))
        dU = torch.stack([a.T @ b for a, b in zip(dHU.all(), befores.all(), strict=True)])
        db_n = by_word.view(-1, 2, 4 * m)[..., :m].sum(0)
        return by_word[:, m:].reshape(-1, 6 * m), dU.to(db_n.dtype), db_n, None


class Embedded(nn.Module):
    """The trainable embeddings under any encoder of a chain of words."""

    def __init__(self, table: Tensor, word_dropout: float) -> None:
        super().__init__()
        self.table, self.dropout = nn.Parameter(table), Dropout(word_dropout)

    def embed(self, batch: ChainBatch) -> Tensor:
        vectors = self.table.index_select(0, batch.ids)
        kept: Tensor = self.dropout(torch.ones_like(vectors[:, :1]))  # Whole words drop out.
        return vectors * kept


def packed(rnn: Callable[[PackedSequence], Any], vectors: Tensor, batch: ChainBatch) -> Tensor:
    """Each token's state from one of torch's own RNNs. The cells are already in packed order."""
    inputs = vectors.index_select(0, batch.word[:, 0] // 2)
    with warnings.catch_warnings(), without_tf32(vectors.device):
        warnings.filterwarnings("ignore", "RNN module weights are not part of single")
        states = rnn(PackedSequence(inputs, torch.tensor(batch.step_sizes)))[0]
    states = states.data if isinstance(states, PackedSequence) else states
    return states.index_select(0, batch.cell[::2] // 2)


class BiGRU(Embedded):
    """For every token, the forward and backward states side by side."""

    def __init__(self, table: Tensor, memory: int, word_dropout: float = 0.0) -> None:
        super().__init__(table, word_dropout)
        self.W = Linear(table.shape[1], 2 * 3 * memory)
        self.U = nn.Parameter(torch.empty(2, 3 * memory, memory))
        self.b_n = nn.Parameter(torch.empty(2, memory))
        for weight in (*self.W.parameters(), self.U, self.b_n):
            nn.init.uniform_(weight, -(memory**-0.5), memory**-0.5)

    def torch_weights(self) -> list[Tensor]:
        """The weights as a bidirectional `nn.GRU` lists them. Its gates r and z have two biases
        each, of which the second stays 0."""
        m, sides = self.U.shape[2], (self.W.weight.chunk(2), self.U, self.W.bias.chunk(2), self.b_n)
        return [
            weight
            for W, U, b, b_n in zip(*sides, strict=True)
            for weight in (W, U.roll(-m, 0), b, nn.functional.pad(b_n, (2 * m, 0)))
        ]

    def through_torch(self, cells: PackedSequence) -> Any:
        """On CUDA this is cuDNN, which takes all the steps in one call."""
        first = cells.data.new_zeros(2, int(cells.batch_sizes[0]), self.U.shape[2])
        options = True, 1, 0.0, torch.is_grad_enabled(), True  # With biases, one layer, both ways.
        return torch.gru(cells.data, cells.batch_sizes, first, self.torch_weights(), *options)

    def forward(self, vectors: Tensor, batch: ChainBatch) -> Tensor:
        if vectors.is_cuda:
            return packed(self.through_torch, vectors, batch)
        states: Tensor = _Recurrence.apply(self.W(vectors), self.U, self.b_n, batch)
        return states  # [tokens, 2 * memory]


class BiLSTM(Embedded):
    """The encoder that Zhuang and Chang tried and put aside."""

    def __init__(self, table: Tensor, memory: int, word_dropout: float = 0.0) -> None:
        super().__init__(table, word_dropout)
        self.lstm = nn.LSTM(table.shape[1], memory, bidirectional=True)

    def forward(self, vectors: Tensor, batch: ChainBatch) -> Tensor:
        if vectors.is_cuda:
            self.lstm.train(torch.is_grad_enabled())  # cuDNN gives gradients in this mode alone.
            return packed(self.lstm, vectors, batch)
        # On a CPU, torch's packed LSTM takes over twice as long as these steps.
        sides: Any = zip(*self.lstm.all_weights, strict=True)
        W, U, b, b_U = map(torch.stack, sides)
        m, cells = U.shape[2], len(batch.word)
        inputs = nn.functional.linear(vectors, W.flatten(0, 1), (b + b_U).flatten()).view(-1, 4 * m)
        by_cell = inputs.index_select(0, batch.word.view(-1))
        h = c = inputs.new_zeros(2, batch.step_sizes[0], m)
        states, U = [], U.mT.contiguous()
        for x in by_cell.view(cells, 2, -1).split(batch.step_sizes):
            i, f, g, o = torch.baddbmm(x.transpose(0, 1), h[:, : len(x)], U).chunk(4, -1)
            c = f.sigmoid() * c[:, : len(x)] + i.sigmoid() * g.tanh()
            h = o.sigmoid() * c.tanh()
            states.append(h.transpose(0, 1))
        return torch.cat(states).view(-1, m).index_select(0, batch.cell).view(cells, 2 * m)


class NoEncoder(nn.Module):
    """States of no width, for the model that has only the pair features."""

    def embed(self, batch: Batch) -> Tensor:
        return torch.empty(len(batch.owner), 0, device=batch.owner.device)

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        return vectors
