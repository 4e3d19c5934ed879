"""Training as a remembered step. Weights go to the cache, and numbers to a record."""

import shutil
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from semattn.errors import SemattnError, Unavailable, report_damage
from semattn.files import atomic, cache_folder, lock
from semattn.models.config import Config
from semattn.models.folders import shipped_as
from semattn.progress import progress
from semattn.study.datasets import source_of, splits
from semattn.study.records import Json, rounded, step
from semattn.study.store import Store
from semattn.text.corpora import Pair
from semattn.training.metrics import agreement

# torch is imported only where a model is trained, so that reading records stays quick.
if TYPE_CHECKING:
    from semattn.inference import Model
    from semattn.training.loop import Trainer
    from semattn.training.predict import Pairs


def prepare(model: "Model", pairs: Sequence[Pair]) -> "Pairs":
    gold = np.array([pair.gold for pair in pairs])
    return model.prepare([pair.left for pair in pairs], [pair.right for pair in pairs], gold)


def start(config: Config, device: str) -> tuple["Model", "Trainer"]:
    """An untrained model, and its trainer."""
    from semattn.inference import untrained
    from semattn.models.heads import ZhuangHead
    from semattn.training.loop import Trainer

    data = splits(config)
    model = untrained(config, data["train"], device)
    train, dev = prepare(model, data["train"]), prepare(model, data["dev"])
    if isinstance(model.network.head, ZhuangHead) and train.features is not None:
        model.network.head.fit_scaling(train.features)
    return model, Trainer(model.network, config, train, dev)


def fit(
    config: Config,
    device: str,
    source: "Model | None" = None,
    resumes: Callable[[Path], bool] = Path.exists,
) -> tuple["Model", "Trainer"]:
    """Train to the end, from the last finished epoch if an earlier attempt was killed."""
    from semattn.training import checkpoint

    key = run.key({"config": config})
    path = cache_folder() / "checkpoints" / f"{key}.npz"
    with lock(key):
        model, trainer = start(config, device)
        if source:
            learned = source.network.learned()
            kept = {n: w for n, w in learned.items() if ".classes." not in n and n != "calibration"}
            model.network.load_state_dict(kept, strict=False)
        if resumes(path):
            try:
                checkpoint.restore(trainer, path)
            except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
                report_damage(path)
        label = f"Training {type(config).__name__}, seed {config.seed}"
        for _ in progress(range(len(trainer.curve), config.epochs), label):
            trainer.run_epoch()
            with atomic(path) as draft:
                checkpoint.save(trainer, draft)
        trainer.fix_scale()
        trainer.last = {name: w.clone() for name, w in model.network.learned().items()}
        trainer.finish()
        model.save(cache_folder() / "models" / key)
        path.unlink(missing_ok=True)
    return model, trainer


def _fit_in(lab: Store, config: Config) -> tuple["Model", "Trainer"]:
    if config.transfer and hasattr(config, "dimensions"):
        raise SemattnError("transfer needs a model whose vocabulary does not follow its data.")
    source = trained(lab, source_of(config)) if config.transfer else None
    return fit(config, lab.device, source, lab.is_current)


def _unshrunk(config: Config) -> Config | None:
    """The run whose LoRA this config keeps a share of, if it is such a config."""
    changes: Json = {"shrink": None}
    return replace(config, **changes) if getattr(config, "shrink", None) else None


def _shrunk(lab: Store, config: Config, whole: Config) -> "Model":
    """Every share comes from one training. The scale is then fitted afresh."""
    from semattn.training.devices import training_mode
    from semattn.training.loop import calibrate

    model = trained(lab, whole)
    model.config = config
    model.network.encoder.shrink(vars(config)["shrink"])
    with training_mode(model.network.device):
        calibrate(model.network, prepare(model, splits(config)["dev"]))
    model.save(cache_folder() / "models" / run.key({"config": config}))
    return model


@step(version=1)
def run(lab: Store, config: Config) -> Json:
    """Train, keep the epoch that is best on the dev pairs, and only then score the test sets."""
    from semattn.training.devices import training_mode
    from semattn.training.predict import predict

    last = None
    if whole := _unshrunk(config):
        before = lab.result(run, config=whole)
        model, best_epoch, curve = (
            _shrunk(lab, config, whole),
            before["best_epoch"],
            before["curve"],
        )
    else:
        model, trainer = _fit_in(lab, config)
        best_epoch, curve, last = trainer.best_epoch, trainer.curve, trainer.last
    held_out = {name: pairs for name, pairs in splits(config).items() if name != "train"}
    prepared = {name: prepare(model, pairs) for name, pairs in held_out.items()}

    def scored() -> Json:
        with training_mode(model.network.device):
            scores = {name: predict(model.network, pairs) for name, pairs in prepared.items()}
        return {
            "metrics": {name: agreement(scores[name], prepared[name].gold) for name in scores},
            "predictions": {name: rounded(values) for name, values in scores.items()},
        }

    found = {
        "parameters": sum(w.numel() for w in model.network.parameters() if w.requires_grad),
        "best_epoch": best_epoch,
        "curve": curve,
        **scored(),
    }
    if last:
        model.network.load_state_dict(last, strict=False)
        found["last"] = scored()
    return found


def trained(lab: Store, config: Config | str) -> "Model":
    """The model behind a run, or one that is named. Unless it is shipped, a fresh cache means
    training again."""
    from semattn.inference import load

    if isinstance(config, str):
        return load(config, lab.device)
    if not lab.rerun and (name := shipped_as(config)):
        return load(name, lab.device)
    folder = cache_folder() / "models" / run.key({"config": config})
    if lab.is_current(folder):
        try:
            return load(folder, lab.device)
        except Unavailable:
            raise
        except SemattnError:
            report_damage(folder)
            shutil.rmtree(folder)
    whole = _unshrunk(config)
    return _shrunk(lab, config, whole) if whole else _fit_in(lab, config)[0]


def predictions(lab: Store, configs: Sequence[Config], split: str) -> np.ndarray:
    """[runs, pairs]"""
    results = lab.results(run, [{"config": config} for config in configs])
    return np.array([result["predictions"][split] for result in results], dtype=float)
