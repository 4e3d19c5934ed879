"""Attribution from one forward pass of a transformer and a backward pass, with no training.

Notebook 14 has the equations. The model itself is never altered: while a `Trace` is entered, torch
hands it each call of this thread, and it replaces a few by equivalents that keep what we need.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from semattn.extensions.encoders.word_states import Tokens
from semattn.extensions.explaining.scorer import SIDES, Scorer, Traced
from semattn.extensions.explaining.segments import Segmented
from semattn.text.words import Word

#: Their first layer norm ends the embedding layer, and their last one ends the last layer.
ARCHITECTURES = {"bert", "camembert", "distilbert", "electra", "mpnet", "roberta", "xlm-roberta"}


def covers(transformer: Any) -> bool:
    """Whether `Trace` has a rule for every layer of this model of the transformers library."""
    config = transformer.config
    tensors = [*transformer.parameters(), *transformer.buffers()]
    return (
        config.model_type in ARCHITECTURES
        and getattr(config, "hidden_act", getattr(config, "activation", None)) == "gelu"
        and config._attn_implementation in ("eager", "sdpa")
        and not getattr(config, "is_decoder", False)
        and not any(tensor.is_inference() for tensor in tensors)  # Those allow no gradient.
    )


@dataclass
class _Switch:
    is_lrp: bool = False


class _ConstantInLRP(torch.autograd.Function):
    """The identity. It passes no gradient back while the switch is set, so that one forward pass
    serves both the backward pass of LRP and the true one."""

    @staticmethod
    def forward(context: Any, x: Tensor, switch: _Switch) -> Tensor:
        context.switch = switch
        return x.view_as(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return None if context.switch.is_lrp else gradient, None


class _Gelu(torch.autograd.Function):
    """x Φ(x). LRP treats the gate Φ(x) as a constant."""

    @staticmethod
    def forward(context: Any, x: Tensor, switch: _Switch) -> Tensor:
        context.x, context.switch = x.detach(), switch
        return functional.gelu(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        if context.switch.is_lrp:
            return gradient * torch.special.ndtr(context.x), None
        return torch.ops.aten.gelu_backward(gradient, context.x), None


class _LayerNorm(torch.autograd.Function):
    """LRP treats the standard deviation as a constant."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, weight: Tensor, bias: Tensor, eps: float, switch: _Switch
    ) -> Tensor:
        y, mean, inverse_sd = torch.native_layer_norm(x, weight.shape, weight, bias, eps)
        context.saved, context.switch = (x.detach(), mean, inverse_sd, weight, bias), switch
        return y

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        x, mean, inverse_sd, weight, bias = context.saved
        if context.switch.is_lrp:
            scaled = gradient * weight * inverse_sd
            found = scaled - scaled.mean(dim=-1, keepdim=True)
        else:
            given = x, weight.shape, mean, inverse_sd, weight, bias, [True, False, False]
            found = torch.ops.aten.native_layer_norm_backward(gradient, *given)[0]
        return found, None, None, None, None


@dataclass
class Input:
    """One sequence of tokens, and what the transformer computes from it."""

    tokens: Tokens
    #: The output of each layer norm, [1, tokens, size]: the embeddings first, the last states last.
    states: list[Tensor] = field(default_factory=list)
    #: Each layer's attention weights, [1, heads, tokens, tokens].
    attention: list[Tensor] = field(default_factory=list)


class Trace(TorchFunctionMode):
    """Enter it, call `begin` before each run of the transformer, and then set `score`."""

    score: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.inputs: list[Input] = []
        self.switch = _Switch()
        #: The two texts' vectors, whose dot product is the score. A reranker has none.
        self.vectors: Sequence[Tensor] = ()
        #: What a reranker applies to `score`, its logit.
        self.activation: Callable[[Tensor], Tensor] = lambda score: score

    def begin(self, tokens: Tokens) -> None:
        self.inputs.append(Input(tokens))

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if rule := _RULES.get(func):
            return rule(self, *args, **kwargs or {})
        return func(*args, **kwargs or {})

    def constant(self, x: Tensor) -> Tensor:
        return _ConstantInLRP.apply(x, self.switch)

    def layer_norm(self, x: Tensor, _: Any, weight: Any, bias: Any, eps: float) -> Tensor:
        y: Tensor = _LayerNorm.apply(x, weight, bias, eps, self.switch)
        if y.ndim == 3:  # Else it follows the pooling.
            states = self.inputs[-1].states
            y = y if states else y.detach().requires_grad_()
            states.append(y)
        return y

    def gelu(self, x: Tensor) -> Tensor:
        return _Gelu.apply(x, self.switch)

    def softmax(self, x: Tensor, dim: int, dtype: Any = None, **_: Any) -> Tensor:
        weights = x.softmax(dim, dtype)
        if weights.ndim == 4:  # Else it is our attention pooling.
            self.inputs[-1].attention.append(weights)
        return self.constant(weights)

    def attention(self, q: Tensor, k: Tensor, v: Tensor, **options: Any) -> Tensor:
        scores = (q * (options.get("scale") or q.shape[-1] ** -0.5)) @ k.mT
        if (mask := options.get("attn_mask")) is not None:
            scores = scores.where(mask, -torch.inf) if mask.dtype == torch.bool else scores + mask
        return self.softmax(scores, -1) @ v

    def norm(self, x: Tensor, *args: Any, **options: Any) -> Tensor:
        return self.constant(x.norm(*args, **options))

    def normalize(
        self, x: Tensor, p: float = 2, dim: int = 1, eps: float = 1e-12, **_: Any
    ) -> Tensor:
        return x / self.norm(x, p, dim, keepdim=True).clamp(min=eps)

    def gradients(self, of: Sequence[Tensor], lrp: bool = False, less: Any = 0) -> list[Tensor]:
        """Those of the score, `less` any part of it, without their batch dimension."""
        self.switch.is_lrp = lrp
        return [g[0].float() for g in torch.autograd.grad(self.score - less, of, retain_graph=True)]


_RULES: dict[Any, Callable[..., Tensor]] = {
    functional.layer_norm: Trace.layer_norm,
    functional.gelu: Trace.gelu,
    functional.softmax: Trace.softmax,
    Tensor.softmax: Trace.softmax,
    functional.scaled_dot_product_attention: Trace.attention,
    Tensor.norm: Trace.norm,
    functional.normalize: Trace.normalize,
}


def _members(tokens: Tokens, texts: Sequence[Segmented]) -> Tensor:
    """[tokens, parts of both texts]: 1 where the token is in the part."""
    members = np.zeros((len(tokens.sides), sum(len(text.parts) for text in texts)), np.float32)
    for side, before in zip(SIDES, (0, len(texts[0].parts)), strict=True):
        members[tokens.sides == side, before + tokens.owners(side, texts[side].parts)] = 1
    return torch.from_numpy(members)


def _times_input(trace: Trace, members: Sequence[Tensor], lrp: bool, less: Any = 0) -> Tensor:
    """Gradient × input, at the output of the embedding layer."""
    embedded = [each.states[0] for each in trace.inputs]
    each = zip(embedded, trace.gradients(embedded, lrp, less), members, strict=True)
    return torch.stack([(x[0].detach() * g).sum(dim=1) @ M for x, g, M in each]).sum(dim=0)


def _centred_lrp(trace: Trace, members: Sequence[Tensor], model: Any) -> Tensor:
    """Some encoders give all texts nearly one direction, and so a high score to any pair. The part
    of the score that lies along the vector of an empty text is left out."""
    if not trace.vectors:
        return _times_input(trace, members, lrp=True)
    u, v = trace.vectors
    empty = torch.from_numpy(model.empty_direction).to(u)
    return _times_input(trace, members, lrp=True, less=(u @ empty) * (v @ empty))


def _attention_times_gradient(trace: Trace, members: Sequence[Tensor]) -> Tensor:
    """Summed over the layers, the heads, and all the rows that attend to a part."""
    layers = [(a, M) for each, M in zip(trace.inputs, members, strict=True) for a in each.attention]
    each = zip(layers, trace.gradients([a for a, _ in layers]), strict=True)
    return torch.stack([(a[0].detach() * g).sum(dim=(0, 1)) @ M for (a, M), g in each]).sum(dim=0)


def _hidden_from(a: Tensor, g: Tensor, members: Tensor) -> Tensor:
    """The first-order fall in the score when no other token of one layer may attend to a part."""
    weighted, share = a * g, a @ members
    lost = (weighted @ members).addcmul_(weighted.sum(dim=-1, keepdim=True), share, value=-1)
    falls = lost / (1 - share).clamp_(min=1e-4)
    return (falls.sum(dim=0) * (1 - members)).sum(dim=0)


class _Knockout:
    """Sums over the traces of a pair. A text that is read in windows has one pool for them all."""

    def __init__(self, texts: Sequence[Segmented]) -> None:
        self.side = np.repeat(SIDES, [len(text.parts) for text in texts])
        self.in_attention = np.zeros(len(self.side))
        #: For each part, and for the whole of its text: state × gradient, and weight in the pool.
        self.of_part, self.of_text = np.zeros((2, 2, len(self.side)))

    def add(self, trace: Trace, members: Sequence[Tensor]) -> None:
        wanted = [x for each in trace.inputs for x in (each.states[-1], *each.attention)]
        gradients = iter(trace.gradients(wanted))
        for each, M in zip(trace.inputs, members, strict=True):
            H, g = each.states[-1][0].detach(), next(gradients)
            # A state's gradient is the pooled vector's, times the state's weight in the pool.
            pooled = torch.stack([(H * g).sum(dim=1), g.norm(dim=1)])
            self.of_part += (pooled @ M).numpy(force=True)
            self.of_text += np.outer(pooled.sum(dim=1).cpu(), np.isin(self.side, each.tokens.sides))
            here = M.any(dim=0)
            for a in each.attention:
                falls = _hidden_from(a[0].detach().float(), next(gradients), M[:, here])
                self.in_attention[here.cpu().numpy()] += falls.numpy(force=True)

    def falls(self) -> np.ndarray:
        """The pool is one more row of attention, so it has the formula of `_hidden_from`."""
        weight = self.of_part[1] / self.of_text[1].clip(min=1e-30)
        in_pool = (self.of_part[0] - weight * self.of_text[0]) / (1 - weight).clip(min=1e-4)
        return self.in_attention + in_pool


@torch.inference_mode(False)
@torch.enable_grad()
def attribute(model: Scorer, texts: Sequence[Segmented], methods: Collection[str]) -> Traced:
    """The values of these methods for both texts of one pair."""
    sums: dict[str, Callable[[Trace, Sequence[Tensor]], Tensor]] = {
        "lrp": partial(_centred_lrp, model=model),
        "uncentred lrp": partial(_times_input, lrp=True),
        "gradient × input": partial(_times_input, lrp=False),
        "attention × gradient": _attention_times_gradient,
    }
    knockout, states = _Knockout(texts), [np.zeros((len(text.words), 1), "f") for text in texts]
    values = {name: np.zeros(len(knockout.side)) for name in methods}
    for trace in model.traces(texts[0].text, texts[1].text):
        members = [_members(each.tokens, texts).to(trace.score.device) for each in trace.inputs]
        with torch.autocast(trace.score.device.type, enabled=False):  # Our sums need float32.
            for name in values.keys() & sums.keys():
                values[name] += sums[name](trace, members).numpy(force=True)
            if "knockout" in methods:
                knockout.add(trace, members)
        for each, side in product(trace.inputs, SIDES):
            states[side] = states[side] + _by_word(each, side, texts[side].words)
    logit = trace.score.detach().cpu().double()
    score = trace.activation(logit)
    if "knockout" in methods:
        values["knockout"] = (
            score - trace.activation(logit - torch.tensor(knockout.falls()))
        ).numpy()
    by_side = {name: np.split(own, [len(texts[0].parts)]) for name, own in values.items()}
    vectors = [vector.float().numpy(force=True) for vector in trace.vectors]
    return Traced(float(score), by_side, states, vectors, float(logit))


def _by_word(sequence: Input, side: int, words: Sequence[Word]) -> np.ndarray:
    H = sequence.states[-1][0].detach().float().cpu()
    owners = torch.from_numpy(sequence.tokens.owners(side, words))
    sums = H.new_zeros(len(words), H.shape[1])
    return sums.index_add_(0, owners, H[sequence.tokens.sides == side]).numpy()
