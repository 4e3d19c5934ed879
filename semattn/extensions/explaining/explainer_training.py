"""Training the method "learned" on true deletions from unlabelled texts. The encoder is frozen."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch
from torch import Tensor, nn

from semattn.errors import SemattnError, check_count
from semattn.extensions.encoders import explainer
from semattn.extensions.encoders.explainer import Inputs
from semattn.extensions.explaining import effects
from semattn.extensions.explaining.scorer import RIGHT, VectorScorer
from semattn.models.devices import precision
from semattn.progress import announce, progress, warn
from semattn.text.corpora import shuffled
from semattn.text.vectors import unit
from semattn.text.words import split

FEWEST, BATCH, LEARNING_RATE, DROPOUT = 100, 256, 2e-3, 0.1
#: A tenth of the texts, and at most this many, are held out to test the new explainer.
HELD_OUT = 200


def examples(model: VectorScorer, texts: Sequence[str], seed: int) -> list[Tensor]:
    """For some words of each text: the `Inputs`, the text's unit vector, and that without the word.
    Each word costs a pass, so those with the larger shares, which matter more, are drawn more."""
    random, rows = np.random.default_rng(seed), []
    for some in progress(list(batched(texts, 128)), "Deleting words to learn from"):
        read = model.word_states(some, RIGHT, explainer.DEPTHS)
        places = []
        for text in read:
            count, odds = len(text.words), np.linalg.norm(text.shares, axis=1).astype(float) + 1e-9
            size = min(count, 4 + count // 8, 32)
            places.append(random.choice(count, size, replace=False, p=odds / odds.sum()))
        asked = [(t.text, [t.words[i] for i in own]) for t, own in zip(read, places, strict=True)]
        found = map(unit, effects.encoded_without(model, asked, RIGHT))
        for text, own, without in zip(read, places, found, strict=True):
            states, *rest = (each[own] for each in explainer.inputs([text]))
            whole = np.broadcast_to(text.vector, without.shape)
            rows.append((states.astype(np.float16), *rest, whole, without))
    return [torch.from_numpy(np.concatenate(each)) for each in zip(*rows, strict=True)]


def fit(model: VectorScorer, texts: Sequence[str], epochs: int, seed: int) -> dict[str, np.ndarray]:
    """A new explainer, unless held-out texts show it to be no better than what the model has."""
    check_count("epochs", epochs)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise SemattnError(f"seed must be a whole number of 0 or more, not {seed!r}.")
    if not (model.is_cosine and model.has_states):
        raise SemattnError("An explainer needs an encoder that scores by a cosine of its states.")
    texts = shuffled([text for text in dict.fromkeys(texts) if len(split(text)) > 1], seed)
    if len(texts) < FEWEST:
        raise SemattnError(
            f"An explainer needs at least {FEWEST} texts that differ and have two words or more, "
            f"and has {len(texts)}. A few thousand are better."
        )
    count = min(len(texts) // 10, HELD_OUT)
    new = trained(examples(model, texts[count:], seed), epochs, seed)
    held_out = [each.float().numpy() for each in examples(model, texts[:count], seed)]
    given = Inputs(*held_out[:4])
    after = _error(explainer.removed(new, given), held_out)
    rivals = [("no explainer", given.shares), ("no explainer", 0 * given.shares)]
    if explainer.fits(model.explainer, given):
        rivals.append(("the model's own explainer", explainer.removed(model.explainer, given)))
    before, rival = min((_error(removed, held_out), name) for name, removed in rivals)
    result = f"On {count} held-out texts its error is {after:.3f}, and {before:.3f} with {rival}."
    if after < before:
        announce(f"The new explainer is kept. {result}")
        return new
    warn(f"The new explainer is no better, and is not kept. {result} More texts may help.")
    return model.explainer


def _error(removed: np.ndarray, data: Sequence[np.ndarray]) -> float:
    """The loss of training, for an estimate of what each word takes from its text's vector."""
    *_, length, whole, without = data
    return float(np.mean(np.linalg.norm(unit(whole - removed) - without, axis=1) * length[:, 0]))


def trained(data: list[Tensor], epochs: int, seed: int) -> dict[str, np.ndarray]:
    """The weights are rounded to half precision, as they are when they are saved."""
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.manual_seed(seed)
        weights = _descended(data, epochs)
    return {name: w.detach().half().float().numpy() for name, w in weights.items()}


def _descended(data: list[Tensor], epochs: int) -> dict[str, Tensor]:
    learned = {}
    for name, (rows, columns) in explainer.shapes(Inputs(*data[:4])).items():
        reach = 0 if name in ("scale", "correction") else rows**-0.5
        learned[name] = torch.empty(rows, columns).uniform_(-reach, reach).requires_grad_()
    sample = data[0][:: 1 + len(data[0]) // 10_000].float()
    fixed = {"mean": sample.mean(dim=0), "inverse sd": 1 / (sample.std(dim=0) + 0.01)}
    optimizer = torch.optim.AdamW(learned.values(), LEARNING_RATE, weight_decay=0.1, fused=True)
    steps = [rows for _ in range(epochs) for rows in torch.randperm(len(data[0])).split(BATCH)]
    is_half = precision(torch.device("cpu")) == "bfloat16"
    for n, rows in enumerate(progress(steps, "Training the explainer"), 1):
        done = n / len(steps)  # The rate rises over the first tenth, and then falls to 0.
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(done / 0.1, (1 - done) / 0.9)
        states, scalars, shares, length, whole, without = (each[rows] for each in data)
        dropped = fixed["mean"] + nn.functional.dropout(states - fixed["mean"], DROPOUT)
        with torch.autocast("cpu", enabled=is_half):
            guess = whole - explainer.removed(
                learned | fixed, Inputs(dropped, scalars, shares, length)
            )
        distances = (nn.functional.normalize(guess) - without).norm(dim=1)
        optimizer.zero_grad()
        (distances * length[:, 0]).mean().backward()  # So that long texts count as short ones do.
        optimizer.step()
    return learned | fixed
