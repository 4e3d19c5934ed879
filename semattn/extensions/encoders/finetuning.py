"""Fine-tuning stages, each with a distillation penalty that keeps the other outputs fixed."""

from collections.abc import Callable, Sequence
from itertools import cycle

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from semattn.extensions.encoders.negation import affirmed, is_negated
from semattn.models.batch import tensors
from semattn.models.network import Parts
from semattn.models.predict import encode
from semattn.progress import progress
from semattn.text.corpora import Pair, sentences
from semattn.training.loop import linked, up_and_down

EPOCHS, BATCH = 2, 32
#: The cosine that two unrelated texts should have.
UNRELATED = 0.13


def _vectors(parts: Parts, texts: Sequence[str]) -> Tensor:
    return normalize(encode(parts.network, parts.reader.read(texts).texts))


def _optimise(
    parts: Parts, orders: list[np.ndarray], loss: Callable[[np.ndarray], Tensor], rate: float
) -> None:
    steps = [order[i : i + BATCH] for order in orders for i in range(0, len(order), BATCH)]
    optimizer = torch.optim.Adam(w for w in parts.network.parameters() if w.requires_grad)
    parts.network.train()
    for step, rows in enumerate(progress(steps, "Fine-tuning")):
        optimizer.param_groups[0]["lr"] = rate * up_and_down((step + 0.5) / len(steps))
        optimizer.zero_grad()
        loss(rows).backward()
        optimizer.step()
    parts.network.eval()


def pair_loss(
    parts: Parts,
    pairs: Sequence[Pair],
    reference: Tensor,
    conflict: float,
    on_vectors: float,
    on_cosines: float,
) -> Callable[[np.ndarray], Tensor]:
    """Fit the cosines of pairs that are scored from 0 to 1, where -1 marks a text with its
    negation. Those two should have the cosine `conflict`.

    Alone, that would spoil the rest of the space, and put all negated texts in one corner of it.
    So a plain text is held to its `reference` vector, and two texts to their reference cosine,
    unless they are related and just one is negated.
    """
    device, (distinct, left, right) = parts.network.device, _indexed(pairs)
    texts = parts.reader.read(distinct).texts
    plain = torch.tensor([not is_negated(text) for text in distinct], device=device)
    gold = torch.tensor([pair.gold for pair in pairs], device=device)
    wanted = torch.where(gold < 0, conflict, UNRELATED + (1 - UNRELATED) * gold)

    def loss(rows: np.ndarray) -> Tensor:
        some, sides = np.unique(np.concatenate([left[rows], right[rows]]), return_inverse=True)
        own, places, chosen = tensors(device, some, sides, rows)
        now = normalize(parts.network(texts.batch(some, device))[0])
        (a, b), old, is_plain = now[places].chunk(2), reference[own], plain[own]
        held = (old @ old.T < 0.4) | (is_plain[:, None] == is_plain)
        return (
            ((a * b).sum(dim=1) - wanted[chosen]).square().mean()
            + on_vectors * ((1 - (now * old).sum(dim=1)) * is_plain).mean()
            + on_cosines * ((now @ now.T - old @ old.T).square() * held).mean()
        )

    return loss


def _indexed(pairs: Sequence[Pair]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct texts, and each side's places among them."""
    row = {text: i for i, text in enumerate(sentences(pairs))}
    left, right = np.array([(row[pair.left], row[pair.right]) for pair in pairs]).T
    return list(row), left, right


def finetune_negation(parts: Parts, pairs: Sequence[Pair], seed: int) -> None:
    """Each text's reference is the vector that it has before this stage."""
    (distinct, left, right), random = _indexed(pairs), np.random.default_rng(seed)
    reference = _vectors(parts, distinct)
    loss = pair_loss(parts, pairs, reference, conflict=0.2, on_vectors=2, on_cosines=10)
    orders = [linked(left, right, random.permutation(len(pairs)), 8) for _ in range(EPOCHS)]
    _optimise(parts, orders, loss, rate=3e-3)


def distil_weights(parts: Parts, texts: Sequence[str], seed: int) -> None:
    """Bring each word's weight close to how far its text's vector moves without it.

    The weights are the norms of the states, so the encoder itself learns them, and the model
    needs no second pass. Each text is held to its vector meanwhile.
    """
    reading, before, device = parts.reader.read(texts), _vectors(parts, texts), parts.network.device
    shorter = [
        text[: word.start] + text[word.end :]
        for text, words in zip(texts, reading.words, strict=True)
        for word in words
    ]
    without = _vectors(parts, shorter).split([len(words) for words in reading.words])
    moved = [(each - whole).norm(dim=1) + 1e-9 for each, whole in zip(without, before, strict=True)]

    def divergence(row: int, tokens: Tensor) -> Tensor:
        owners, wanted = torch.tensor(reading.word_of_token[row]), moved[row] / moved[row].sum()
        weights = torch.zeros_like(wanted).index_add(0, owners.to(device), tokens[: len(owners)])
        return (wanted * (wanted / (weights + 1e-6)).log()).sum()

    def loss(rows: np.ndarray) -> Tensor:
        vectors, A = parts.network(reading.texts.batch(rows, device))
        drift = 1 - (normalize(vectors) * before[rows.tolist()]).sum(dim=1)
        return drift.mean() + torch.stack([*map(divergence, rows, A[:, 0])]).mean()

    random = np.random.default_rng(seed)
    _optimise(parts, [random.permutation(len(texts)) for _ in range(EPOCHS)], loss, rate=2e-3)


def _untuned_vectors(parts: Parts, texts: Sequence[str]) -> Tensor:
    tuned = parts.network.snapshot()
    parts.network.encoder.shrink(0)
    vectors = _vectors(parts, texts)
    parts.network.load_state_dict(tuned, strict=False)
    return vectors


def restrain_negation(
    parts: Parts, pairs: Sequence[Pair], requests: Sequence[str], seed: int
) -> None:
    """Keep what a negation does to a statement, and undo what it does to other texts.

    The reference for each text of the pairs is the vector of its affirmative form, so "not fast"
    and "not friendly" end as far apart as "fast" and "friendly". The `requests` are questions and
    reports of trouble, such as "I can't log in". They go back to the untuned encoder's vectors.
    """
    device, random = parts.network.device, np.random.default_rng(seed)
    distinct, left, right = _indexed(pairs)
    reference = _vectors(parts, [affirmed(text) if is_negated(text) else text for text in distinct])
    on_pairs = pair_loss(parts, pairs, reference, conflict=0.05, on_vectors=0.1, on_cosines=25)
    texts, untuned = parts.reader.read(requests).texts, _untuned_vectors(parts, requests)
    order = linked(left, right, random.permutation(len(pairs)), 4)
    steps = min(-(-len(pairs) // BATCH), len(requests))
    batches = cycle(np.array_split(random.permutation(len(requests)), steps))

    def loss(rows: np.ndarray) -> Tensor:
        some = next(batches)
        now = normalize(parts.network(texts.batch(some, device))[0])
        return on_pairs(rows) + 4 * (1 - (now * untuned[some.tolist()]).sum(dim=1)).mean()

    _optimise(parts, [order], loss, rate=2e-3)
