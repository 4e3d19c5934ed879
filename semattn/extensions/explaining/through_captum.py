"""Two standard attribution methods that need many passes, from Captum (Kokhlikyan et al. 2020).

They take `ExplainedPairs`. Only notebook 14 uses them, so Captum is a development dependency.
"""

from typing import Any

import numpy as np

from semattn.errors import SemattnError
from semattn.extensions.explaining.pairs import in_order
from semattn.extensions.explaining.scorer import VectorScorer
from semattn.progress import progress

#: The steps of integrated gradients, and the samples of KernelSHAP.
STEPS, SAMPLES = 32, 100


def _captum() -> Any:
    try:
        from captum import attr
    except ImportError:
        raise SemattnError("This method needs Captum. Install it: pip install captum") from None
    return attr


def integrated_gradients(pairs: Any) -> list[np.ndarray]:
    """Along the straight path from the embeddings of the same input with padding tokens in the
    text's place (Sundararajan et al. 2017). It is for the models of sentence-transformers."""
    return [_integrated(pairs, row) for row in progress(pairs.rows, "Attributing")]


def _integrated(pairs: Any, row: int) -> np.ndarray:
    import torch

    model, text, side = pairs.model, pairs.lefts[row], pairs.side
    if isinstance(pairs.model, VectorScorer):
        given, other = (text, side), torch.from_numpy(pairs.rights[row])
    else:
        given, other = in_order(side, text, pairs.others[row]), None
    features, tokens = model.tokenized(*given)

    def scores(ids: torch.Tensor) -> Any:
        copies = {n: v.expand_as(ids) if torch.is_tensor(v) else v for n, v in features.items()}
        found = model.forward(copies | {"input_ids": ids})
        if other is None:
            return found
        return model.library.similarity_pairwise(found, other.to(found).expand_as(found))

    ids, is_own = features["input_ids"], tokens.sides == side
    padded = ids.masked_fill(ids.new_tensor(is_own).bool(), model.library.tokenizer.pad_token_id)
    method = _captum().LayerIntegratedGradients(
        scores, model.library[0].model.base_model.embeddings
    )
    values = method.attribute(ids, padded, n_steps=STEPS)[0].sum(dim=1).numpy(force=True)
    words = pairs.segments[row].words
    return np.bincount(tokens.owners(side, words), values[is_own], len(words))


def kernel_shap(pairs: Any) -> list[np.ndarray]:
    """Shapley values, estimated from random deletions of words (Lundberg and Lee 2017). A full stop
    stands for the text with no words, since some encoders give no two texts a cosine near 0."""
    import torch

    found = []
    for row, words in progress(list(enumerate(pairs.words)), "Attributing"):

        def scores(masks: torch.Tensor, row: int = row) -> torch.Tensor:
            texts = [pairs.text(row, np.flatnonzero(mask)) or "." for mask in masks.numpy()]
            return torch.from_numpy(pairs.scores_of([row] * len(texts), texts))

        torch.manual_seed(pairs.seed)
        method, options = _captum().KernelShap(scores), {"perturbations_per_eval": SAMPLES}
        values = method.attribute(torch.ones(1, len(words)), n_samples=SAMPLES, **options)
        found.append(values[0].numpy())
    return found
