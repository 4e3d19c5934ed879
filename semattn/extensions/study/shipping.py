"""The transformers that come with the package, and how each is made."""

from dataclasses import replace

from semattn.extensions.study.datasets.explanation_corpora import informal, unlabelled
from semattn.inference import load
from semattn.inference.storage import SHIPPED
from semattn.models.config import MULTILINGUAL, Transformer
from semattn.study.lab import Lab

_ON_STSB = Transformer(data="stsb", lowest=0, loss="pcc", epochs=3, shrink=0.5)
#: SICK is left out of their training, because of its licence.
TRANSFORMERS = {
    "minilm": _ON_STSB,
    "multilingual": replace(_ON_STSB, encoder=MULTILINGUAL, epochs=2, frozen_layers=6),
    "faithful": replace(
        _ON_STSB, shrink=0.75, pooling="length", negations=5000, taught=2000, anchored=True
    ),
}
TRANSFORMERS["english"] = replace(TRANSFORMERS["faithful"], negated_phrases=4000)
#: How many texts each model's explainer learned from.
EXPLAINED = {"minilm": 24_000, "faithful": 24_000, "english": 7000}


def ship(lab: Lab) -> None:
    """Write each model, and each explainer, that is missing."""
    configs = TRANSFORMERS | {"faithful": lab.best(TRANSFORMERS["faithful"], seeds=3)}
    configs["english"] = replace(configs["english"], seed=configs["faithful"].seed)
    for name, config in configs.items():
        if not SHIPPED[name].exists():
            lab.model(config).save(SHIPPED[name])
        if name in EXPLAINED and not (model := load(name, lab.device)).explainer:
            texts = unlabelled(EXPLAINED[name] * 3 // 5) + informal(EXPLAINED[name] * 2 // 5)
            model.fit_explainer(texts, epochs=20).save(SHIPPED[name])
