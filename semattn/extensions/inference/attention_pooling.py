"""semattn's attention pooling, for sentence-transformers. An export holds a copy of this file."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn


class AttentionPooling(nn.Module):
    def __init__(self, size: int, before: int, after: int, units: int) -> None:
        super().__init__()
        self.about = {"size": size, "before": before, "after": after, "units": units}
        self.W1, self.W2 = nn.Linear(size, units, bias=False), nn.Linear(units, 1, bias=False)
        nn.init.zeros_(self.W2.weight)

    def forward(self, features: dict[str, Any], **_: Any) -> dict[str, Any]:
        """The states of special tokens, such as [CLS], are divided among the other tokens."""
        H, present = features["token_embeddings"], features["attention_mask"].bool()
        place, last = present.cumsum(dim=1), present.sum(dim=1, keepdim=True) - self.about["after"]
        own = present & (place > self.about["before"]) & (place <= last)
        H = H + ((present & ~own) / own.sum(dim=1, keepdim=True).clamp(min=1))[:, None] @ H
        A = self.W2(self.W1(H).tanh()).masked_fill(~own[..., None], torch.finfo(H.dtype).min)
        return features | {"sentence_embedding": (A.softmax(dim=1) * H).sum(dim=1)}

    def get_sentence_embedding_dimension(self) -> int:
        return self.about["size"]

    def save(self, folder: str, **_: Any) -> None:
        Path(folder, "config.json").write_text(json.dumps(self.about))
        save_file(self.state_dict(), Path(folder, "model.safetensors"))

    @staticmethod
    def load(folder: str) -> "AttentionPooling":
        module = AttentionPooling(**json.loads(Path(folder, "config.json").read_text()))
        module.load_state_dict(load_file(Path(folder, "model.safetensors")))
        return module
