"""Training as a step. Its numbers go to a record, and its weights to the cache."""

import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semattn import optional, source_hashes
from semattn.errors import SemattnError
from semattn.files import cache_folder, check_writable, lock
from semattn.inference import Model, load, model_of, storage
from semattn.inference.storage import SHIPPED, fingerprint, shipped_as
from semattn.models.config import Config, Transformer
from semattn.progress import warn
from semattn.study.datasets import source_of, splits
from semattn.study.records import Json, groups_of, step
from semattn.study.store import Store
from semattn.text.corpora import Pair

# torch is imported only where a model is trained, so that reading records stays quick.
if TYPE_CHECKING:
    from semattn.models.network import Parts
    from semattn.training.loop import Trainer


@step(version=1, sources=())  # Its config says which it needs.
def run(lab: Store, config: Config) -> Json:
    """Fit a config. A later stage starts from the run before it, and keeps that run's curve."""
    from semattn.training import fitting

    data, key = splits(config), run.key({"config": config})
    checkpoint = cache_folder() / "checkpoints" / f"{key}.safetensors"
    stages: Any = isinstance(config, Transformer) and optional.extension("encoders.stages")
    if stages and (before := stages.before_last_stage(config)):
        weights = trained(lab, before).network.learned()
        parts, last = stages.last_stage(config, weights, data, lab.device), {}
        earlier = lab.result(run, config=before)
        best_epoch, curve = earlier["best_epoch"], earlier["curve"]
    else:
        if config.transfer and hasattr(config, "dimensions"):
            raise SemattnError("transfer needs a model whose vocabulary does not follow its data.")
        source = trained(lab, source_of(config)).network.learned() if config.transfer else None
        if not lab.is_current(checkpoint):
            checkpoint.unlink(missing_ok=True)
        parts, trainer = fitting.fit(config, data, lab.device, checkpoint, source)
        best_epoch, curve, last = trainer.best_epoch, trainer.curve, trainer.last
    found = {
        "parameters": sum(w.numel() for w in parts.network.parameters() if w.requires_grad),
        "best_epoch": best_epoch,
        "curve": curve,
        **fitting.evaluate(config, parts, data, last),
        "weights": _keep_weights(config, parts),
    }
    checkpoint.unlink(missing_ok=True)
    return found


def _keep_weights(config: Config, parts: "Parts") -> str:
    """Returns their hash. It is in their folder's name, so no run replaces another's weights."""
    draft = _folder(config, f"draft-{uuid.uuid4().hex}")
    storage.save(config, parts, draft)
    digest = fingerprint(draft)
    shutil.rmtree(_folder(config, digest), ignore_errors=True)
    draft.rename(_folder(config, digest))
    return digest


def _folder(config: Config, digest: str) -> Path:
    return cache_folder() / "models" / f"{run.key({'config': config})}-{digest}"


def _weights_of(config: Config, record: Json) -> str | Path | None:
    """The shipped model, or the folder in the cache, that has this record's very weights."""
    digest = record["result"].get("weights")
    cached = _folder(config, "").parent.glob(f"{_folder(config, '').name.rstrip('-')}*/model.json")
    places = [shipped_as(config), *(path.parent for path in cached)]
    return next((place for place in places if place and fingerprint(place) == digest), None)


def trained(lab: Store, config: Config | str) -> Any:
    """The model behind a run's record, or one that is named.

    Another processor would train other weights. So if the record's are not here, the run is
    trained again, and its new record takes the old one's place in this lab's folder.
    """
    if isinstance(config, str):
        own = storage.read(storage.locate(config)).config if config in SHIPPED else None
        if not (own and source_hashes.changed(groups_of(own))):
            return load(config, lab.device, lab.trust_code)
        config = own  # The shipped weights come from other code.
    settings = {"config": config}
    with lock(run.key(settings)):
        if not (place := _weights_of(config, lab.record(run, settings))):
            check_writable(lab.folder)
            warn(
                f"The weights of {run.key(settings)} are not here, so it is trained again. "
                f"Its new scores replace the recorded ones in {lab.folder}."
            )
            place = _folder(config, lab.compute(run, settings)["result"]["weights"])
        return load(place, lab.device)


def saved_weights(models: Sequence[Config | str]) -> Json:
    """What ties a step's record to the very weights of the models that it is given by name."""
    names = [model for model in models if isinstance(model, str)]
    return {"weights": "".join(map(fingerprint, names))} if names else {}


def config_behind(lab: Store, model: Config | str) -> Config:
    """A run's config, or that of a saved model."""
    if isinstance(model, Config):
        return model
    if not isinstance(found := trained(lab, model), Model):
        raise SemattnError(f"{model} was not trained here. Test it with semattn.audit.")
    return found.config


def start(config: Config, device: str) -> tuple[Model, "Trainer"]:
    """An untrained model and its trainer, for an experiment that runs the epochs itself."""
    from semattn.training import fitting

    parts, trainer = fitting.start(config, splits(config), device)
    return model_of(config, parts), trainer


def try_out(config: Config, device: str) -> None:
    from semattn.training import fitting

    fitting.try_out(config, splits(config), device)


def similarities(model: Model, pairs: Sequence[Pair]) -> np.ndarray:
    return model.similarity([pair.left for pair in pairs], [pair.right for pair in pairs])


def predictions(lab: Store, configs: Sequence[Config], split: str) -> np.ndarray:
    """[runs, pairs]"""
    results = lab.results(run, [{"config": config} for config in configs])
    return np.array([result["predictions"][split] for result in results], dtype=float)
