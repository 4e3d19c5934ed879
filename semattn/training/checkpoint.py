"""A trainer's state after an epoch, so that a killed run can go on."""

import json
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from semattn.files import atomic
from semattn.training.loop import Trainer


def save(trainer: Trainer, path: Path) -> None:
    groups = {"weights": trainer.network.learned(), "best": trainer.best}
    groups |= {str(i): state for i, state in trainer.optimizer.state_dict()["state"].items()}
    tensors = {
        f"{group}/{name}": value.to("cpu", copy=True).contiguous()
        for group, values in groups.items()
        for name, value in values.items()
    }
    with atomic(path) as draft:
        save_file(tensors, draft, {"curve": json.dumps(trainer.curve)})


def restore(trainer: Trainer, path: Path) -> None:
    """The whole file is read before the trainer is touched, so a damaged one changes nothing."""
    groups: dict[str, dict[str, Tensor]] = {}
    with safe_open(path, "pt") as file:
        curve = json.loads(file.metadata()["curve"])
        for key, tensor in file.get_tensors().items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor
    weights, best = groups.pop("weights"), groups.pop("best")
    trainer.network.load_state_dict(weights, strict=False)
    state = {int(i): values for i, values in groups.items()}
    trainer.optimizer.load_state_dict(trainer.optimizer.state_dict() | {"state": state})
    trainer.curve, trainer.best = curve, best
