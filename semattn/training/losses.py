"""The four losses that Zhuang and Chang compare, and a later ranking loss. La uses `kld`."""

from collections.abc import Callable

import torch
from torch import Tensor

from semattn import custom
from semattn.errors import SemattnError
from semattn.models.config import Config
from semattn.models.heads import Prediction


def soft_targets(gold: Tensor, lowest: int, classes: int) -> Tensor:
    """Share each score between its two nearest classes, so that its expected value is the score."""
    values = lowest + torch.arange(classes, device=gold.device)
    return (1 - (gold[:, None] - values).abs()).clamp(min=0)


def nll(prediction: Prediction, gold: Tensor, lowest: int) -> Tensor:
    nearest = (gold + 0.5).floor().long() - lowest
    return -_log_p(prediction).gather(1, nearest[:, None]).mean()


def mse(prediction: Prediction, gold: Tensor, lowest: int) -> Tensor:
    return (prediction.score - gold).square().mean()


def kld(prediction: Prediction, gold: Tensor, lowest: int) -> Tensor:
    log_p = _log_p(prediction)
    target = soft_targets(gold, lowest, log_p.shape[1])
    return (torch.xlogy(target, target) - target * log_p).sum(dim=1).mean()


def kld_printed(prediction: Prediction, gold: Tensor, lowest: int) -> Tensor:
    """KLD as Zhuang and Chang print it, with the rows of p counted from 1. Each target then lies
    one class too low, and what falls below the first class is lost."""
    return kld(prediction, gold - 1, lowest)


def kld_slip(prediction: Prediction, gold: Tensor, lowest: int) -> Tensor:
    """KLD with a common mistake: probabilities are passed where their logarithms belong."""
    return kld(prediction._replace(log_p=_log_p(prediction).exp()), gold, lowest)


def pcc(prediction: Prediction, gold: Tensor, lowest: int) -> Tensor:
    """Minus the correlation. With no variance on a side it is 0, and its gradient is finite."""
    x, y = prediction.score - prediction.score.mean(), gold - gold.mean()
    return -(x * y).sum() / (x.square().sum() * y.square().sum() + 1e-8).sqrt()


def cosent(prediction: Prediction, gold: Tensor, lowest: int) -> Tensor:
    """Su's CoSENT (2022) penalises every two pairs whose scores are in the wrong order.
    Its usual factor of 20 on a cosine is 4 on a score from 0 to 5."""
    excess = 4 * (prediction.score[None] - prediction.score[:, None])
    ordered = excess.masked_fill(gold[:, None] <= gold[None], -torch.inf)
    return torch.cat([ordered.flatten(), excess.new_zeros(1)]).logsumexp(dim=0)


def _log_p(prediction: Prediction) -> Tensor:
    if prediction.log_p is None:
        raise SemattnError("This head has no classes. Train it with the loss mse, pcc or cosent.")
    return prediction.log_p


LOSSES: dict[str, Callable[[Prediction, Tensor, int], Tensor]] = {
    "nll": nll,
    "mse": mse,
    "kld": kld,
    "pcc": pcc,
    "kld_printed": kld_printed,
    "kld_slip": kld_slip,
    "cosent": cosent,
}


def _trial(config: Config, size: int) -> tuple[Tensor, Tensor]:
    """The logits and the gold scores of a made-up batch."""
    random, classes = torch.Generator().manual_seed(0), config.highest - config.lowest + 1
    logits = torch.randn(size, classes, generator=random)
    return logits, config.lowest + (classes - 1) * torch.rand(size, generator=random)


def _predicted(logits: Tensor, lowest: int) -> Prediction:
    log_p = logits.log_softmax(dim=1)
    return Prediction(lowest + log_p.exp() @ torch.arange(float(logits.shape[1])), log_p)


def leaves_scale_free(config: Config) -> bool:
    """Whether the loss leaves the scores off the gold scale, so that they need calibrating.
    A user's own loss is tried on some predictions, and on the same ones moved up by one class."""
    if config.loss in LOSSES:
        return config.loss in ("pcc", "cosent", "kld_printed")
    loss, (logits, gold) = custom.find(config.loss, {}, "loss"), _trial(config, config.batch_size)
    given = _predicted(logits, config.lowest)
    moved = Prediction(given.score + 1, _log_p(given).roll(1, dims=1))
    before, after = (loss(each, gold, config.lowest) for each in (given, moved))
    return bool(torch.isclose(before, after, atol=1e-5))


@torch.enable_grad()
def check_batch_size(config: Config) -> None:
    """A loss that compares a batch's pairs needs enough of them. The correlation of one pair is
    undefined, and that of two is always 1 or -1."""
    if config.batch_size > 2:
        return
    loss = custom.find(config.loss, LOSSES, "loss")
    logits, gold = _trial(config, config.batch_size)
    found = loss(_predicted(logits.requires_grad_(), config.lowest), gold, config.lowest)
    if not torch.autograd.grad(found.sum(), logits)[0].abs().max() > 1e-5:
        raise SemattnError(
            f"The loss {config.loss} has no gradient with batch_size = {config.batch_size}, so "
            "nothing would be learned. Use a larger batch, or another loss."
        )
