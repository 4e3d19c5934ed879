"""`python -m semattn.study.shipping` writes each shipped model, or explainer, that is missing."""

from dataclasses import replace

from semattn.inference.folders import SHIPPED
from semattn.models.config import MULTILINGUAL, Config, La, Transformer
from semattn.study.datasets.explanation_corpora import informal, unlabelled
from semattn.study.lab import Lab
from semattn.study.store import COMMITTED

_ON_STSB = Transformer(data="stsb", lowest=0, loss="pcc", epochs=3, shrink=0.5)
#: SICK is left out of their training, because of its licence.
TRANSFORMERS = {
    "minilm": _ON_STSB,
    "multilingual": replace(_ON_STSB, encoder=MULTILINGUAL, epochs=2, frozen_layers=6),
    "faithful": replace(
        _ON_STSB, shrink=0.75, pooling="length", negations=5000, taught=2000, anchored=True
    ),
}
EXPLAINED = "minilm", "faithful"

if __name__ == "__main__":
    lab = Lab(COMMITTED, device="cpu")
    configs: dict[str, Config] = {"tree": lab.best(La(), seeds=5), **TRANSFORMERS}
    configs["faithful"] = lab.best(configs["faithful"], seeds=3)
    for name, config in configs.items():
        if not (SHIPPED / name).exists():
            lab.model(config).save(SHIPPED / name)
        if name in EXPLAINED and not (model := lab.model(name)).explainer:
            model.fit_explainer(unlabelled(14_400) + informal(9600), epochs=20).save(SHIPPED / name)
