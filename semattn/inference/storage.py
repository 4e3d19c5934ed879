"""A saved model is a folder with `model.json` and the weights. Finding and reading one needs
no torch."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file
from safetensors.numpy import save as serialize

from semattn import custom, optional
from semattn.errors import SemattnError
from semattn.files import PACKAGE, check_writable, digest, settle, together, user_path
from semattn.models.config import Config, Vocabulary, kinds_by_name

if TYPE_CHECKING:
    from semattn.models.network import Parts

FORMAT = 1
#: The fields of a `Vocabulary`, as the file names them, and their defaults.
SURVEY = {"vocabulary": [], "features": 0, "vectors": ""}
FILES = {"model.json", "weights.safetensors"}
#: The file of a learned explainer. `model.json` says whether there is one, by its format.
EXPLAINER, EXPLAINER_FORMAT = "explainer.safetensors", 1
#: The folder of each model that comes with the package.
SHIPPED = {name: PACKAGE / "extensions" / "shipped" / name for name in optional.MODELS}
SHIPPED["tree"] = PACKAGE / "shipped" / "tree"
DEFAULT_MODEL = "english"


@dataclass
class Saved:
    folder: Path
    config: Config
    vocabulary: Vocabulary
    weights: dict[str, np.ndarray]
    explainer: dict[str, np.ndarray] = field(default_factory=dict)
    #: An untuned encoder's prompts for queries and for documents. None stands for its own.
    prompts: tuple[str | None, str | None] = (None, None)

    def misfit(self) -> SemattnError:
        return SemattnError(f"The weights in {self.folder} do not fit the model in its model.json.")


def _place(name: str | Path) -> Path:
    return SHIPPED[name] if isinstance(name, str) and name in SHIPPED else user_path(name)


def is_saved(name: str | Path) -> bool:
    """Whether it names a model of ours, and not some other sentence encoder."""
    if (folder := _place(name)).is_dir():
        return not any((folder / file).exists() for file in ("config.json", "modules.json"))
    could_be_on_the_hub = isinstance(name, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)
    return not could_be_on_the_hub or folder.parent.is_dir()


def locate(name: str | Path) -> Path:
    if name in optional.MODELS:
        optional.require(f'Unlike "tree", the model "{name}"')
    if not is_saved(name):
        library = optional.extension("encoders.library", f"The model {name}")
        return Path(library.folder_of(encoder_name(name)))
    if not (folder := _place(name)).is_dir():
        raise SemattnError(
            f"{str(name)!r} is not a folder, a name on the hub such as owner/model, or a shipped "
            f"model: {', '.join(SHIPPED)}."
        )
    return folder


def encoder_name(name: str | Path) -> str:
    """The name under which a model is found again from any folder."""
    folder = _place(name)
    return str(folder.resolve() if folder.is_dir() and folder not in SHIPPED.values() else name)


def shipped_as(config: Config) -> str | None:
    """The name of the shipped model that was trained with this config, if there is one."""
    present = (name for name, folder in SHIPPED.items() if folder.is_dir())
    return next((n for n in present if vars(read(SHIPPED[n]).config) == vars(config)), None)


def fingerprint(name: str | Path) -> str:
    folder = locate(name)
    files = [folder / "weights.safetensors"] if is_saved(name) else folder.rglob("*.safetensors")
    return "".join(sorted(digest(path)[:16] for path in files))


def check_free(folder: Path) -> None:
    check_writable(folder)
    settle(folder)
    if {path.name for path in folder.glob("[!.]*")} - {EXPLAINER} not in (set(), FILES):
        raise SemattnError(f"{folder} holds something other than a model. Name a new folder.")


def save(
    config: Config,
    parts: "Parts | None",
    folder: Path,
    explainer: dict[str, np.ndarray] | None = None,
    prompts: Sequence[str | None] = (),
) -> None:
    """An untuned encoder has no `parts`, since its weights stay where they are."""
    from semattn.training.building import kind_name

    check_free(folder)
    about = {"format": FORMAT, "kind": kind_name(config), "config": asdict(config)}
    about["survey"] = dict(
        zip(SURVEY, astuple(parts.vocabulary if parts else Vocabulary()), strict=True)
    )
    if code := custom.sources(v for name, v in asdict(config).items() if name != "loss"):
        about["code"] = code
    if explainer:
        about["explainer"] = EXPLAINER_FORMAT
    if any(prompt is not None for prompt in prompts):
        about["prompts"] = prompts
    learned = parts.network.learned() if parts else {}
    weights = {name: w.cpu().contiguous().numpy() for name, w in learned.items()}
    with together(folder) as draft:
        (draft / "model.json").write_text(json.dumps(about, indent=1) + "\n", encoding="utf-8")
        (draft / "weights.safetensors").write_bytes(serialize(weights))
        if explainer:
            halves = {name: w.astype(np.float16) for name, w in explainer.items()}
            (draft / EXPLAINER).write_bytes(serialize(halves))
    if not explainer:
        (folder / EXPLAINER).unlink(missing_ok=True)


def read(folder: Path, trust_code: bool = False) -> Saved:
    settle(folder)
    try:
        about: Any = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        if about["format"] > FORMAT or about.get("explainer", 0) > EXPLAINER_FORMAT:
            raise ValueError("it was saved by a newer semattn. Upgrade to open it")
        config = kinds_by_name()[about["kind"]](**about["config"])
        values = (SURVEY | about.get("survey", {})).values()
        known = msgspec.convert(dict(zip(vars(Vocabulary()), values, strict=True)), Vocabulary)
        code = msgspec.convert(about.get("code", {}), dict[str, str])
        prompts = msgspec.convert(about.get("prompts", [None] * 2), tuple[str | None, str | None])
    except (OSError, ValueError, LookupError, TypeError, RecursionError, SemattnError) as error:
        raise _damaged(folder, "model.json", error) from None
    weights = _weights(folder, "weights.safetensors")
    explainer = _weights(folder, EXPLAINER) if "explainer" in about else {}
    for name in code.keys() - custom.KNOWN.keys():
        if trust_code != 1:  # Text, such as "false", is no consent.
            raise SemattnError(
                f"{folder} needs {name}, whose code is in its model.json. If you have read that "
                "code and trust it, open it with semattn.load(folder, trust_code=True)."
            )
        custom.KNOWN[name] = code[name]
    explainer = {name: weight.astype(np.float32) for name, weight in explainer.items()}
    return Saved(folder, config, known, weights, explainer, prompts)


def _weights(folder: Path, name: str) -> dict[str, np.ndarray]:
    try:
        weights = load_file(folder / name)
        if not all(np.isfinite(weight).all() for weight in weights.values()):
            raise ValueError("some weights are not numbers, as after training that diverged")
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise _damaged(folder, name, error) from None
    return weights


def _damaged(folder: Path, name: str, error: Exception) -> SemattnError:
    reason = f"no {error}" if isinstance(error, KeyError) else error
    return SemattnError(f"{folder} is not a whole saved model. In {name}: {reason}")


def build(saved: Saved, device: str) -> "Parts":
    import torch

    from semattn.models.devices import choose
    from semattn.training.building import assemble

    with torch.inference_mode(False):  # Weights that are made in that mode allow no gradient.
        chosen, parts = choose(device), assemble(saved.config, saved.vocabulary, pretrained=False)
        expected = {name: w.shape for name, w in parts.network.learned().items()}
        if {name: w.shape for name, w in saved.weights.items()} != expected:
            raise saved.misfit()
        parts.network.load_state_dict({n: torch.tensor(w) for n, w in saved.weights.items()}, False)
        parts.network.to(chosen).eval()
    return parts
