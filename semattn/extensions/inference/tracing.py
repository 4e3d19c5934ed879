"""Tracing a transformer that we trained. It reads a long text in windows, and so do the traces."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from semattn.extensions.encoders.lora import Pieces
from semattn.extensions.encoders.subwords import windows
from semattn.extensions.encoders.word_states import Tokens
from semattn.extensions.explaining.gradients import Trace
from semattn.extensions.explaining.pairs import in_order
from semattn.extensions.explaining.scorer import SIDES
from semattn.models.attention import pool
from semattn.models.network import Parts


def traces(parts: Parts, left: str, right: str) -> Iterator[Trace]:
    """One for each window of each text. The other windows' states are held fixed."""
    network, first = parts.network.eval(), np.array([0])
    reading: Any = parts.reader.read([left, right])
    pieces, encoder = reading.texts, network.encoder
    batches = [pieces.batch(np.array([side]), network.device) for side in SIDES]

    def unit_vector(H: Tensor, side: int) -> Tensor:
        H, A = network.attend_to(H, batches[side])
        return functional.normalize(network.squash(pool(A, H, batches[side])))[0]

    with torch.no_grad():
        states = [encoder(encoder.embed(batch), batch) for batch in batches]
        vectors = [unit_vector(states[side], side) for side in SIDES]
    for side in SIDES:
        ids = batches[side].ids.cpu().numpy()
        spans = np.array([reading.words[side][i][1:] for i in reading.word_of_token[side]])
        margins = len(pieces.specials.before), len(pieces.specials.after)
        for window in windows(np.arange(len(ids)), pieces.window):
            alone = Pieces([ids[window].tolist()], pieces.specials, pieces.window)
            batch, trace = alone.batch(first, network.device), Trace()
            sides = np.pad(np.full(len(window), side), margins, constant_values=-1)
            trace.begin(Tokens(sides, np.pad(spans[window], [margins, (0, 0)])))
            with trace:
                H = states[side].clone()
                H[window] = encoder(encoder.embed(batch), batch)
                trace.vectors = in_order(side, unit_vector(H, side), vectors[1 - side])
            trace.score = trace.vectors[0] @ trace.vectors[1]
            yield trace
