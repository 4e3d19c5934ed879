"""A model of sentence-transformers as one of our networks, so that its words have weights."""

from typing import Any

import numpy as np
import torch
from sentence_transformers.sentence_transformer import modules
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from semattn.encoders.lora import Pretrained
from semattn.encoders.pretrained import sentence_encoder
from semattn.encoders.subwords import WordPieces
from semattn.errors import SemattnError
from semattn.models.attention import Uniform
from semattn.models.config import Transformer
from semattn.models.heads import CosineHead
from semattn.models.network import Network


class OwnPooling(Pretrained):
    """Each token's state is its part of the pooled vector, so that their mean is that vector."""

    def __init__(self, model: Any, subwords: WordPieces, config: Transformer, pooling: Any) -> None:
        super().__init__(model, subwords.specials, config)
        self.pooling = pooling
        self.prompt_length = len(subwords.specials.before) if subwords.prompted else 0

    def shared_out(self, H: Tensor, present: Tensor, is_special: Tensor) -> Tensor:
        """Every pooling mode is a weighted sum of the states, whose weights are its gradient."""
        features = {"attention_mask": present.long(), "prompt_length": self.prompt_length}

        def total_of_each_mode(H: Tensor) -> Tensor:
            pooled: Tensor = self.pooling(features | {"token_embeddings": H})["sentence_embedding"]
            return pooled.unflatten(1, (-1, H.shape[2])).sum(dim=(0, 2))

        terms = torch.cat([*torch.autograd.functional.jacobian(total_of_each_mode, H) * H], dim=-1)
        count = (present & ~is_special).sum(dim=1)[:, None, None]
        return count * super().shared_out(terms, present, is_special)


class _Static(nn.Embedding):
    """A static model, called as a transformer is. Its states are its token embeddings."""

    def get_input_embeddings(self) -> Any:
        return super().forward

    def forward(self, inputs_embeds: Tensor, **_: Any) -> Any:  # type: ignore[override]
        return BaseModelOutput(inputs_embeds, (inputs_embeds,))


class _AfterPooling(nn.Module):
    """The encoder's dense layers and normalisation, and then its `truncate_dim`."""

    def __init__(self, layers: list[nn.Module], size: int | None) -> None:
        super().__init__()
        self.layers, self.size = nn.Sequential(*layers), size
        self.is_linear = all(isinstance(layer, modules.Normalize) for layer in layers)

    def forward(self, M: Tensor) -> Tensor:
        vectors: Tensor = self.layers({"sentence_embedding": M.flatten(1)})["sentence_embedding"]
        return vectors[:, : self.size]

    def split(self, terms: Tensor, A: Tensor) -> Tensor:
        """A dense layer's output is no sum over tokens, so it is divided by the terms' norms."""
        if self.is_linear:
            return terms.flatten(1)[:, : self.size]
        norms: Tensor = terms.norm(dim=2)
        return norms / norms.sum() * self.forward(terms.sum(dim=0, keepdim=True))


def network(config: Transformer) -> tuple[WordPieces, Network]:
    encoder = sentence_encoder(config.encoder)
    first, *rest = encoder
    name = (encoder.default_prompt_name if config.prompt is None else config.prompt) or ""
    prompt = encoder.prompts.get(name, name) or ""
    if isinstance(first, modules.StaticEmbedding):
        first.tokenizer.post_processor = None  # It reads no special tokens.
        subwords = WordPieces(first.tokenizer, 0, prompt)
        model = _Static.from_pretrained(first.embedding.weight.float())
        pooling = modules.Pooling(first.embedding_dim)
    elif [*map(type, [first, *rest[:1]])] == [modules.Transformer, modules.Pooling]:
        if "message" in first.modality_config:
            raise SemattnError(f"{config.encoder} needs a chat template, which we cannot apply.")
        tokenizer, unknown = first.tokenizer.backend_tokenizer, first.tokenizer.unk_token_id or 0
        subwords = WordPieces(tokenizer, unknown, prompt, most=min(first.max_seq_length, 2**20))
        model, pooling = first.auto_model, rest.pop(0)
    else:
        kinds = ", ".join(type(module).__name__ for module in encoder)
        raise SemattnError(
            f"We cannot weigh words through the modules of {config.encoder} ({kinds}). "
            "It must be a static model, or begin with a transformer and its pooling."
        )
    head = CosineHead(config.lowest, config.highest)
    after = _AfterPooling(rest, encoder.truncate_dim)
    built = Network(OwnPooling(model, subwords, config, pooling), Uniform(), head, after)
    modes = np.atleast_1d(pooling.pooling_mode)
    built.is_additive = after.is_linear and all("mean" in mode for mode in modes)
    return subwords, built
