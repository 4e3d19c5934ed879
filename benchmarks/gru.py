"""Training steps of Zhuang and Chang's model, beside a packed `nn.GRU` on one thread.

Both sides take the same batches of the pool in float32, with the same sizes, attention, head, loss
and fused Adam. The pair features cost nothing at this stage, so noise stands in for them.
"""

import os

import numpy as np
import torch
from common import operations, peak_memory, race, share
from torch import nn

from semattn.models.config import Zhuang
from semattn.models.devices import training_mode
from semattn.models.heads import ZhuangHead
from semattn.study import recorded_runs
from semattn.training.losses import pcc

STEPS, FEATURES = 8, 28


def noise(left, right):
    return np.random.default_rng(len(left)).normal(size=FEATURES)


class Packed(nn.Module):
    def __init__(self, config, words):
        super().__init__()
        self.embedding = nn.Embedding(words, config.dimensions)
        self.gru = nn.GRU(config.dimensions, config.memory, batch_first=True, bidirectional=True)
        self.W = nn.Linear(2 * config.memory, config.attention_units, bias=False)
        self.r = nn.Linear(config.attention_units, 1, bias=False)
        self.head = ZhuangHead(config, 2 * config.memory, FEATURES)

    def forward(self, texts, features):
        ids = nn.utils.rnn.pack_sequence(texts, enforce_sorted=False)
        states, _ = self.gru(ids._replace(data=self.embedding(ids.data)))
        scores = states._replace(data=self.r(self.W(states.data).tanh()))
        scores, _ = nn.utils.rnn.pad_packed_sequence(scores, True, padding_value=-torch.inf)
        states, _ = nn.utils.rnn.pad_packed_sequence(states, batch_first=True)
        return self.head(*(scores.softmax(dim=1).mT @ states)[:, 0].chunk(2), features)


if __name__ == "__main__":
    os.environ["SEMATTN_PRECISION"] = "float32"
    config, cpu = Zhuang.as_written(features=noise, vectors="random"), torch.device("cpu")
    model, trainer = recorded_runs.start(config, "cpu")
    pairs, ragged = trainer.train, trainer.train.texts.ids
    texts = torch.from_numpy(ragged.values).split(ragged.lengths.tolist())
    batches = np.arange(STEPS * config.batch_size).reshape(STEPS, -1)  # The pool is shuffled.
    packed = Packed(config, len(model.network.encoder.table))
    adam = torch.optim.Adam(packed.parameters(), config.learning_rate, fused=True)
    model.network.train()

    def our_steps():
        for rows in batches:
            trainer.step(rows)

    def peer_steps():
        for rows in batches:
            members = [texts[i] for i in (*pairs.left[rows], *pairs.right[rows])]
            prediction = packed(members, torch.from_numpy(pairs.features[rows]))
            adam.zero_grad()
            pcc(prediction, torch.from_numpy(pairs.gold[rows]), 0).backward()
            adam.step()

    with training_mode(cpu):
        ours, peer = race(our_steps, peer_steps, rounds=3)
        print(f"semattn: {1000 * ours / STEPS:.0f} ms a step, {share(operations(our_steps), ours)}")
    print(f"packed nn.GRU: {1000 * peer / STEPS:.0f} ms a step")
    print(f"peak memory of both: {peak_memory()}")
    print(f"ratio {peer / ours:.2f}")
