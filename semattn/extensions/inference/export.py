"""A transformer as a folder that sentence-transformers opens."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from semattn.errors import SemattnError
from semattn.extensions.encoders import hub, library, pretrained
from semattn.extensions.encoders.bert_graph import merged
from semattn.extensions.inference import attention_pooling
from semattn.files import atomic
from semattn.models.config import Transformer
from semattn.models.network import Parts


def export(config: Any, parts: Parts, folder: Path) -> None:
    subwords = vars(parts.reader)["subwords"]
    with _new_folder(folder) as draft:
        encoder = _tuned(config, parts, subwords)
        if config.prompt is not None:
            encoder.prompts["chosen"], encoder.default_prompt_name = subwords.prompt, "chosen"
        encoder.save(str(draft), create_model_card=False)
        if config.pooling in ("attention", "mean"):  # The export must open without semattn.
            shutil.copy(attention_pooling.__file__, draft)
            listing = draft / "modules.json"
            listing.write_text(listing.read_text().replace(f"{__package__}.", ""))


def export_untuned(encoder: Any, sides: dict[str, str], default: str, folder: Path) -> None:
    """`sides` has the prompts for queries and documents, and `default` is that of `encode`."""
    encoder = copy(encoder)  # It shares the weights, and leaves the user's prompts alone.
    encoder.prompts = encoder.prompts | sides | ({"chosen": default} if default else {})
    encoder.default_prompt_name = "chosen" if default else None
    with _new_folder(folder) as draft:
        encoder.save(str(draft), create_model_card=False)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise SemattnError(f"{folder} is not empty. Name a new folder.")
    with atomic(folder) as draft, pretrained.hushed():
        yield draft


def _tuned(config: Transformer, parts: Parts, subwords: Any) -> Any:
    """Pooling by norm is the mean by another name, so it needs no code of ours."""
    learned: Any = {name: w.cpu() for name, w in parts.network.learned().items()}
    if config.pooling == "own":
        encoder = library.open_model(config.encoder)
        model = encoder.transformers_model
        model.load_state_dict(merged(model.state_dict(), learned))
        return encoder
    first = modules.Transformer(
        str(hub.folder(config.encoder)), model_kwargs=dict(pretrained.WEIGHTS)
    )
    model, (before, after) = first.auto_model, map(len, subwords.specials)
    model.load_state_dict(merged(model.state_dict(), learned))
    first.max_seq_length, size = before + subwords.window + after, model.config.hidden_size
    ours = attention_pooling.AttentionPooling(size, before, after, config.attention_units)
    ours.load_state_dict(parts.network.attention.state_dict(), strict=False)
    rest = [modules.Pooling(size), modules.Normalize()] if config.pooling == "length" else [ours]
    return SentenceTransformer(modules=[first, *rest], device="cpu")
