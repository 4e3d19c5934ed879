"""Training as a remembered step. Weights go to the cache, and numbers to a record."""

import shutil
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from semattn.errors import SemattnError, Unavailable, report_damage
from semattn.files import atomic, cache_folder, lock
from semattn.models.config import Config, Transformer
from semattn.models.folders import shipped_as
from semattn.progress import progress
from semattn.study.bootstrap import interval, over_runs, pearson_draws
from semattn.study.datasets import source_of, splits
from semattn.study.findings import Cell, Interval
from semattn.study.lab import Lab
from semattn.study.records import Json, rounded, step
from semattn.text.corpora import Pair
from semattn.training.metrics import agreement

# torch is imported only where a model is trained, so that reading records stays quick.
if TYPE_CHECKING:
    from semattn.model import Model
    from semattn.training.loop import Trainer
    from semattn.training.predict import Pairs

MEASURES = {"pearson": "Pearson", "spearman": "Spearman", "mse": "MSE"}


def prepare(model: "Model", pairs: Sequence[Pair]) -> "Pairs":
    gold = np.array([pair.gold for pair in pairs])
    return model.prepare([pair.left for pair in pairs], [pair.right for pair in pairs], gold)


def start(config: Config, device: str) -> tuple["Model", "Trainer"]:
    """An untrained model, and its trainer."""
    from semattn.model import Model
    from semattn.models.assembly import assemble, survey
    from semattn.models.heads import ZhuangHead
    from semattn.training import devices, loop

    data = splits(config)
    model = Model(config, assemble(config, survey(config, data["train"])))
    model.network.to(devices.choose(device))
    train, dev = prepare(model, data["train"]), prepare(model, data["dev"])
    if isinstance(model.network.head, ZhuangHead) and train.features is not None:
        model.network.head.fit_scaling(train.features)
    return model, loop.Trainer(model.network, config, train, dev)


def fit(config: Config, device: str, source: "Model | None" = None) -> tuple["Model", "Trainer"]:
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
        if path.exists():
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


def shrunk(lab: Lab, config: Transformer) -> "Model":
    """Every share of an update comes from one training. The scale is then fitted afresh."""
    from semattn.training.devices import training_mode
    from semattn.training.loop import calibrate

    model = trained(lab, replace(config, shrink=None))
    model.config = config
    model.network.encoder.shrink(config.shrink)
    with training_mode(model.network.device):
        calibrate(model.network, prepare(model, splits(config)["dev"]))
    model.save(cache_folder() / "models" / run.key({"config": config}))
    return model


@step(version=1)
def run(lab: Lab, config: Config) -> Json:
    """Train, keep the epoch that is best on the dev pairs, and only then score the test sets."""
    from semattn.training.devices import training_mode
    from semattn.training.predict import predict

    last = None
    if isinstance(config, Transformer) and config.shrink:
        whole = lab.result(run, config=replace(config, shrink=None))
        model, best_epoch, curve = shrunk(lab, config), whole["best_epoch"], whole["curve"]
    else:
        source = trained(lab, source_of(config)) if config.transfer else None
        model, trainer = fit(config, lab.device, source)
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


def trained(lab: Lab, config: Config) -> "Model":
    """The model behind a run. Unless it is shipped, a fresh cache means training again."""
    from semattn.model import load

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
    if isinstance(config, Transformer) and config.shrink:
        return shrunk(lab, config)
    return fit(config, lab.device)[0]


def resized[C: Config](config: C, epochs: int | None, limit: int | None) -> C:
    """A config with a notebook's `epochs` and `limit`. None leaves the paper's own."""
    return replace(config, epochs=epochs or config.epochs, limit=limit)


def seeded[C: Config](config: C, seeds: int) -> list[C]:
    return [replace(config, seed=seed) for seed in range(seeds)]


def best_on_dev[C: Config](lab: Lab, configs: Sequence[C]) -> C:
    results = lab.results(run, [{"config": config} for config in configs])
    scores = np.nan_to_num([measure([result], "dev").mean for result in results], nan=-1)
    return configs[int(scores.argmax())]


def run_all[K](lab: Lab, groups: Mapping[K, Sequence[Config]]) -> dict[K, list[Json]]:
    """The results of named groups of runs."""
    results = iter(lab.results(run, [{"config": c} for group in groups.values() for c in group]))
    return {name: [next(results) for _ in group] for name, group in groups.items()}


def measure(
    results: Sequence[Json], split: str, name: str = "pearson", published: float | None = None
) -> Cell:
    return Cell([result["metrics"][split][name] for result in results], published)


def curves(results: Sequence[Json], name: str = "pearson") -> np.ndarray:
    """[runs, epochs]: the training loss, or a measure on the dev pairs."""
    return np.array([[point[name] for point in result["curve"]] for result in results], dtype=float)


def predictions(lab: Lab, configs: Sequence[Config], split: str) -> np.ndarray:
    """[runs, pairs]"""
    results = lab.results(run, [{"config": config} for config in configs])
    return np.array([result["predictions"][split] for result in results], dtype=float)


@step(version=1)
def difference(lab: Lab, first: Sequence[Config], second: Sequence[Config], split: str) -> Json:
    """A paired bootstrap of the first group's mean Pearson less the second's."""
    gold = [pair.gold for pair in splits(first[0])[split]]
    a, b = (pearson_draws(predictions(lab, group, split), gold) for group in (first, second))
    return {
        "pairs": interval(a.mean(axis=1) - b.mean(axis=1)),
        "pairs and seeds": interval(over_runs(a, seed=1) - over_runs(b, seed=2)),
    }


def advantage(lab: Lab, first: Sequence[Config], second: Sequence[Config], split: str) -> Interval:
    """How far the first group's Pearson exceeds the second's, resampling both pairs and seeds."""
    return Interval.of(
        lab.result(difference, first=first, second=second, split=split)["pairs and seeds"]
    )
