"""Fine-tuning stages, each with a distillation penalty that keeps the other outputs fixed."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from semattn.extensions.encoders.negation import affirmed, is_negated
from semattn.models.batch import tensors
from semattn.models.devices import precision
from semattn.models.layers import mixed_precision
from semattn.models.network import Parts
from semattn.models.predict import encode
from semattn.progress import progress
from semattn.text.corpora import Pair, sentences
from semattn.training.loop import linked, up_and_down

EPOCHS, BATCH = 2, 32
#: The cosine that a text should have with its negation, and that of two unrelated texts.
CONFLICT, UNRELATED = 0.2, 0.13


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


def _targets(
    pairs: Sequence[Pair], device: torch.device
) -> tuple[list[str], np.ndarray, np.ndarray, Tensor, Tensor]:
    """The distinct texts, each side's places among them, whether each text has no negation, and
    the cosine that each pair should have."""
    row = {text: i for i, text in enumerate(sentences(pairs))}
    left, right = np.array([(row[pair.left], row[pair.right]) for pair in pairs]).T
    plain = torch.tensor([not is_negated(text) for text in row], device=device)
    gold = torch.tensor([pair.gold for pair in pairs], device=device)
    wanted = torch.where(gold < 0, CONFLICT, UNRELATED + (1 - UNRELATED) * gold)
    return list(row), left, right, plain, wanted


def finetune_negation(parts: Parts, pairs: Sequence[Pair], seed: int) -> None:
    """Fit the cosines of pairs that are scored from 0 to 1, where -1 marks a negation.

    Alone, that would spoil the rest of the space, and put all negated texts in one corner of it.
    So a plain text is held to its vector, and two texts to their cosine, unless they are
    related and just one is negated.
    """
    device = parts.network.device
    distinct, left, right, plain, wanted = _targets(pairs, device)
    texts, before = parts.reader.read(distinct).texts, _vectors(parts, distinct)

    def loss(rows: np.ndarray) -> Tensor:
        some, sides = np.unique(np.concatenate([left[rows], right[rows]]), return_inverse=True)
        own, places, chosen = tensors(device, some, sides, rows)
        now = normalize(parts.network(texts.batch(some, device))[0])
        (a, b), old, is_plain = now[places].chunk(2), before[own], plain[own]
        held = (old @ old.T < 0.4) | (is_plain[:, None] == is_plain)
        return (
            ((a * b).sum(dim=1) - wanted[chosen]).square().mean()
            + 2 * ((1 - (now * old).sum(dim=1)) * is_plain).mean()
            + 10 * ((now @ now.T - old @ old.T).square() * held).mean()
        )

    random = np.random.default_rng(seed)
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


def separate_negations(parts: Parts, pairs: Sequence[Pair], seed: int) -> None:
    """Give two negated texts the cosine that they had without their negations.

    The pairs are scored as for `finetune_negation`, and are fitted as there. But the reference for
    each text is now the vector of its affirmative form, so "not fast" and "not friendly" end as
    far apart as "fast" and "friendly".
    """
    device = parts.network.device
    distinct, left, right, plain, wanted = _targets(pairs, device)
    texts, is_mixed = parts.reader.read(distinct).texts, precision(device) == "bfloat16"
    reference = _vectors(parts, [affirmed(text) if is_negated(text) else text for text in distinct])

    def loss(rows: np.ndarray) -> Tensor:
        some, sides = np.unique(np.concatenate([left[rows], right[rows]]), return_inverse=True)
        own, places, chosen = tensors(device, some, sides, rows)
        with mixed_precision(is_mixed):
            now = normalize(parts.network(texts.batch(some, device))[0])
        (a, b), old, is_plain = now[places].chunk(2), reference[own], plain[own]
        held = (old @ old.T < 0.4) | (is_plain[:, None] == is_plain)
        return (
            ((a * b).sum(dim=1) - wanted[chosen]).square().mean()
            + 0.25 * ((1 - (now * old).sum(dim=1)) * is_plain).mean()
            + 15 * ((now @ now.T - old @ old.T).square() * held).mean()
        )

    order = linked(left, right, np.random.default_rng(seed).permutation(len(pairs)), 4)
    _optimise(parts, [order], loss, rate=2e-3)
