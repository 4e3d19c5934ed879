"""`python -m semattn.study.shipping` writes each shipped model, or explainer, that is missing."""

from semattn import optional
from semattn.inference.storage import SHIPPED
from semattn.models.config import La
from semattn.study.lab import Lab
from semattn.study.store import COMMITTED

if __name__ == "__main__":
    lab = Lab(COMMITTED, device="cpu")
    if not SHIPPED["tree"].exists():
        lab.model(lab.best(La(), seeds=5)).save(SHIPPED["tree"])
    optional.extension("study.shipping", "Writing the transformers").ship(lab)
