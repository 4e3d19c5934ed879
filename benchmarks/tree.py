"""A training epoch of Tai's baseline on SICK, beside pytorch-tree-lstm, on one thread each.

Both sides get the same trees, vectors, sizes, head, loss, batch size and fused Adagrad, in
float32. Neither is timed while it parses.
The peer's evaluation orders are worked out beforehand, as its manual advises.
"""

import os
import sys

import numpy as np
import torch
from common import operations, peak_memory, peer_folder, race, share

from semattn.models.config import Tai
from semattn.models.devices import training_mode
from semattn.models.heads import TaiHead
from semattn.study import recorded_runs
from semattn.text import corpora, parsing
from semattn.text.vectors import load_vectors
from semattn.training.losses import kld

sys.path.append(peer_folder("tree", "pytorch-tree-lstm==0.1.3"))
import treelstm


def peer_tree(parse):
    edges = sorted((head, word) for word, head in enumerate(parse.heads) if head >= 0)
    node_order, edge_order = treelstm.calculate_evaluation_orders(edges, len(parse.heads))
    return {
        "features": torch.from_numpy(load_vectors("glove").lookup([w.text for w in parse.words])),
        "node_order": torch.from_numpy(node_order),
        "edge_order": torch.from_numpy(edge_order),
        "adjacency_list": torch.tensor(edges),
        "root": parse.heads.index(-1),
    }


def peer_epoch(config):
    pairs = corpora.sick("train")
    texts = corpora.sentences(pairs)
    trees = dict(zip(texts, map(peer_tree, parsing.parse(texts)), strict=True))
    encoder, head = treelstm.TreeLSTM(300, config.memory), TaiHead(config)
    weights = [*encoder.parameters(), *head.parameters()]
    options = {"weight_decay": config.weight_decay, "initial_accumulator_value": config.accumulator}
    optimizer = torch.optim.Adagrad(weights, config.learning_rate, fused=True, **options)

    def epoch():
        for rows in torch.randperm(len(pairs)).split(config.batch_size):
            chosen = [pairs[row] for row in rows.tolist()]
            members = [trees[p.left] for p in chosen] + [trees[p.right] for p in chosen]
            batch = treelstm.batch_tree_input(members)
            names = "features", "node_order", "adjacency_list", "edge_order"
            _, cells = encoder(*(batch[name] for name in names))
            roots = np.cumsum([0, *batch["tree_sizes"][:-1]]) + [tree["root"] for tree in members]
            gold = torch.tensor([pair.gold for pair in chosen])
            optimizer.zero_grad()
            kld(head(*cells[roots].chunk(2), None), gold, config.lowest).backward()
            optimizer.step()

    return epoch


if __name__ == "__main__":
    os.environ["SEMATTN_PRECISION"] = "float32"
    cpu = torch.device("cpu")
    _, trainer = recorded_runs.start(Tai(), "cpu")
    with training_mode(cpu):
        ours, peer = race(trainer.fit_epoch, peer_epoch(Tai()), rounds=3)
        print(f"semattn: {ours:.2f} s an epoch, {share(operations(trainer.fit_epoch), ours)}")
    print(f"pytorch-tree-lstm: {peer:.2f} s an epoch")
    print(f"peak memory of both: {peak_memory()}")
    print(f"ratio {peer / ours:.2f}")
