"""A sentence encoder's own pooling and dense layers, split into what each token adds."""

from typing import Any

import numpy as np
import torch
from sentence_transformers.sentence_transformer import modules
from torch import Tensor, nn

from semattn.errors import SemattnError
from semattn.extensions.encoders.library import open_model
from semattn.extensions.encoders.lora import Pretrained
from semattn.extensions.encoders.subwords import WordPieces
from semattn.models.attention import Uniform
from semattn.models.config import Transformer
from semattn.models.heads import CosineHead
from semattn.models.network import Network


@torch.inference_mode(False)
def pooled_terms(pooling: Any, features: dict[str, Any], H: Tensor) -> Tensor:
    """[texts, tokens, modes × size], which sum to the pooled vectors. Every pooling mode is a
    weighted sum of the states, whose weights are its gradient."""
    features = features | {"attention_mask": features["attention_mask"].clone()}

    def total_of_each_mode(H: Tensor) -> Tensor:
        pooled: Tensor = pooling(features | {"token_embeddings": H})["sentence_embedding"]
        return pooled.unflatten(1, (-1, H.shape[2])).sum(dim=(0, 2))

    H = H.clone()  # A tensor of inference mode allows no gradient, and its copy does.
    return torch.cat([*torch.autograd.functional.jacobian(total_of_each_mode, H) * H], dim=-1)


def is_mean(pooling: Any) -> bool:
    return all("mean" in mode for mode in np.atleast_1d(pooling.pooling_mode))


class AfterPooling(nn.Module):
    """The encoder's dense layers and normalisation, and then its `truncate_dim`."""

    def __init__(self, layers: list[nn.Module], size: int | None) -> None:
        super().__init__()
        self.layers, self.size = nn.Sequential(*layers), size
        self.is_linear = all(isinstance(layer, modules.Normalize) for layer in layers)

    def forward(self, M: Tensor) -> Tensor:
        vectors: Tensor = self.layers({"sentence_embedding": M.flatten(1)})["sentence_embedding"]
        return vectors[:, : self.size]

    def split(self, terms: Tensor, A: Tensor | None = None) -> Tensor:
        """A dense layer's output is no sum over tokens, so it is divided by the terms' norms."""
        if self.is_linear:
            return terms.flatten(1)[:, : self.size]
        norms: Tensor = terms.norm(dim=2)
        return norms / norms.sum() * self.forward(terms.sum(dim=0, keepdim=True))


class OwnPooling(Pretrained):
    """Each token's state is its part of the pooled vector, so that their mean is that vector."""

    def __init__(self, model: Any, subwords: WordPieces, config: Transformer, pooling: Any) -> None:
        super().__init__(model, subwords.specials, config)
        self.pooling = pooling
        self.prompt_length = len(subwords.specials.before) if subwords.prompted else 0

    def shared_out(self, H: Tensor, present: Tensor, is_special: Tensor) -> Tensor:
        features = {"attention_mask": present.long(), "prompt_length": self.prompt_length}
        terms = pooled_terms(self.pooling, features, H)
        count = (present & ~is_special).sum(dim=1)[:, None, None]
        return count * super().shared_out(terms, present, is_special)


def network(config: Transformer) -> tuple[WordPieces, Network]:
    """An encoder to fine-tune with its own pooling. An untuned one stays with its library."""
    encoder = open_model(config.encoder)
    kinds = [type(module) for module in encoder]
    if kinds[:2] != [modules.Transformer, modules.Pooling] or "message" in encoder.modalities:
        raise SemattnError(
            f"To be fine-tuned with its own pooling, {config.encoder} must begin with a "
            "transformer and its pooling, and need no chat template."
        )
    first, pooling, *rest = encoder
    name = (encoder.default_prompt_name if config.prompt is None else config.prompt) or ""
    prompt = encoder.prompts.get(name, name) or ""
    tokenizer, unknown = first.tokenizer.backend_tokenizer, first.tokenizer.unk_token_id or 0
    subwords = WordPieces(tokenizer, unknown, prompt, most=min(first.max_seq_length, 2**20))
    head = CosineHead(config.lowest, config.highest)
    after = AfterPooling(rest, encoder.truncate_dim)
    built = Network(OwnPooling(first.auto_model, subwords, config, pooling), Uniform(), head, after)
    built.is_additive = after.is_linear and is_mean(pooling)
    return subwords, built
