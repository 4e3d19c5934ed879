"""Dependency trees as arrays, arranged so that a batch runs one height at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from semattn.models.batch import Batch, Ragged, layout, tensors
from semattn.text.parsing import postorder


@dataclass
class TreeBatch(Batch):
    """A node is a distinct subtree. Nodes are sorted by height, and edges by their parent."""

    vectors: Tensor  # [distinct words, d]
    word: Tensor  # [nodes]: each node's row in `vectors`
    governors: Tensor  # The rows of `vectors` that have children, and so need forget gates.
    governor: Tensor  # [edges]: the parent's word, as a place in `governors`
    parent: Tensor  # [edges]
    child: Tensor  # [edges]
    node: Tensor  # [tokens]: each token's node
    is_root: Tensor  # [tokens]
    level_nodes: list[int]  # How many nodes each height has,
    level_edges: list[int]  # and how many edges lead up to them.


class Forest:
    """Trees over the rows of `vectors`.

    A node's state depends only on its word and its children, so equal subtrees are stored
    once. The two sentences of a SICK pair share many.
    """

    def __init__(
        self,
        words: Sequence[Sequence[int]],
        heads: Sequence[Sequence[int]],
        vectors: np.ndarray,
        rows_in_postorder: bool = False,
    ) -> None:
        known: dict[tuple[int, tuple[int, ...]], int] = {}
        heights: list[int] = []
        nodes, roots = [], []
        for tree_words, tree_heads in zip(words, heads, strict=True):
            order = postorder(tree_heads)
            below: list[list[int]] = [[] for _ in range(len(order) + 1)]
            node = [0] * len(order)
            for i in order:
                node[i] = known.setdefault((tree_words[i], tuple(sorted(below[i]))), len(known))
                if node[i] == len(heights):
                    heights.append(1 + max((heights[child] for child in below[i]), default=-1))
                below[tree_heads[i]].append(node[i])
            rows = order if rows_in_postorder else range(len(order))
            nodes.append([node[i] for i in rows])
            roots += [tree_heads[i] < 0 for i in rows]

        by_height = np.argsort(heights, kind="stable")
        number = np.argsort(by_height)  # Renumber, so that sorted nodes are sorted by height.
        subtrees = list(known)
        self.height = np.array(heights)[by_height]
        self.word = np.array([subtrees[i][0] for i in by_height], dtype=np.int64)
        self.children, self.nodes = Ragged([subtrees[i][1] for i in by_height]), Ragged(nodes)
        self.children.values = number[self.children.values]
        self.nodes.values = number[self.nodes.values]
        self.is_root, self.vectors, self.lengths = np.array(roots), vectors, self.nodes.lengths

    def batch(self, rows: np.ndarray, device: torch.device) -> TreeBatch:
        tokens = self.nodes.places(rows)
        nodes, node = np.unique(self.nodes.values[tokens], return_inverse=True)
        words, word = np.unique(self.word[nodes], return_inverse=True)
        parent = np.repeat(np.arange(len(nodes)), self.children.lengths[nodes])
        child = np.searchsorted(nodes, self.children[nodes])
        governors, governor = np.unique(word[parent], return_inverse=True)
        height = self.height[nodes]
        sizes = [
            np.bincount(h, minlength=height[-1] + 1).tolist() for h in (height, height[parent])
        ]
        arrays = self.vectors[words], word, governors, governor, parent, child, node
        fields = layout(self.lengths[rows], device) + tensors(device, *arrays, self.is_root[tokens])
        return TreeBatch(*fields, *sizes)  # type: ignore[arg-type]
