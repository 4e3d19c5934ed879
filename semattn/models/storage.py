"""A saved model: a folder with `model.json` and `weights.safetensors`."""

import json
from dataclasses import asdict, astuple
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from safetensors.torch import save as serialize

from semattn import custom
from semattn.errors import SemattnError
from semattn.files import atomic
from semattn.models.config import Config
from semattn.models.kinds import KINDS, Parts, Vocabulary, assemble, kind_of

FORMAT = 1
#: The fields of a `Vocabulary`, as the file names them, and their defaults.
SURVEY = {"vocabulary": [], "features": 0, "vectors": ""}
FILES = {"model.json", "weights.safetensors"}


def save(config: Config, parts: Parts, folder: Path) -> None:
    if folder.exists() and not (
        folder.is_dir() and {f.name for f in folder.iterdir()} in (set(), FILES)
    ):
        raise SemattnError(f"{folder} holds something other than a model. Name a new folder.")
    about = {"format": FORMAT, "kind": kind_of(config).config.__name__, "config": asdict(config)}
    about["survey"] = dict(zip(SURVEY, astuple(parts.vocabulary), strict=True))
    if code := custom.sources(v for name, v in asdict(config).items() if name != "loss"):
        about["code"] = code
    weights = {name: w.cpu().contiguous() for name, w in parts.network.learned().items()}
    with atomic(folder) as draft:
        draft.mkdir()
        (draft / "model.json").write_text(json.dumps(about, indent=1) + "\n", encoding="utf-8")
        (draft / "weights.safetensors").write_bytes(serialize(weights))


def load(folder: Path, trust_code: bool = False) -> tuple[Config, Parts]:
    try:
        about = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        if about["format"] > FORMAT:
            raise SemattnError(f"{folder} was saved by a newer semattn. Upgrade to open it.")
        config = KINDS[about["kind"]].config(**about["config"])
        vocabulary = Vocabulary(*(SURVEY | about.get("survey", {})).values())
        weights = load_file(folder / "weights.safetensors")
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise SemattnError(f"{folder} is not a whole saved model: {error}") from None
    for name in about.get("code", {}).keys() - custom.KNOWN.keys():
        if not trust_code:
            raise SemattnError(
                f"{folder} needs {name}, whose code is in its model.json. If you have read that "
                "code and trust it, open it with semattn.load(folder, trust_code=True)."
            )
        custom.define(name, about["code"][name])
    parts = assemble(config, vocabulary, pretrained=False)
    expected = {name: w.shape for name, w in parts.network.learned().items()}
    if {name: w.shape for name, w in weights.items()} != expected:
        raise SemattnError(f"The weights in {folder} do not fit the model in its model.json.")
    parts.network.load_state_dict(weights, strict=False)
    return config, parts
