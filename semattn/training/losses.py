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


def leaves_scale_free(config: Config) -> bool:
    """Whether the loss leaves the scores off the gold scale, so that they need calibrating.
    A user's own loss is tried on some predictions, and on the same ones moved up by one class."""
    if config.loss in LOSSES:
        return config.loss in ("pcc", "cosent", "kld_printed")
    loss, classes = custom.find(config.loss, {}, "loss"), config.highest - config.lowest + 1
    random = torch.Generator().manual_seed(0)
    log_p = torch.randn(config.batch_size, classes, generator=random).log_softmax(dim=1)
    score = config.lowest + log_p.exp() @ torch.arange(float(classes))
    gold = config.lowest + (classes - 1) * torch.rand(config.batch_size, generator=random)
    before = loss(Prediction(score, log_p), gold, config.lowest)
    after = loss(Prediction(score + 1, log_p.roll(1, dims=1)), gold, config.lowest)
    return bool(torch.isclose(before, after, atol=1e-5))
