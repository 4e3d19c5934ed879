"""`python -m semattn.study.shipping` writes each shipped model that is missing from its folder."""

from semattn.models.config import Config, La
from semattn.models.folders import SHIPPED
from semattn.study import beyond
from semattn.study.lab import COMMITTED, Lab
from semattn.study.runs import best_on_dev, seeded, trained

if __name__ == "__main__":
    lab = Lab(COMMITTED, device="cpu")
    configs: dict[str, Config] = {"tree": best_on_dev(lab, seeded(La(), 5)), **beyond.SHIPPED}
    for name, config in configs.items():
        if not (SHIPPED / name).exists():
            trained(lab, config).save(SHIPPED / name)
