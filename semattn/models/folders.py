"""Finding a model's folder. This needs no torch."""

import json
from dataclasses import asdict
from pathlib import Path

from semattn.errors import SemattnError
from semattn.files import PACKAGE, digest
from semattn.models.config import Config

SHIPPED = PACKAGE / "shipped"


def locate(name: str | Path) -> Path:
    shipped = sorted(folder.name for folder in SHIPPED.glob("*"))
    folder = SHIPPED / name if name in shipped else Path(name).expanduser()
    if not folder.is_dir():
        raise SemattnError(
            f"{str(name)!r} is neither a folder nor a shipped model: {', '.join(shipped)}."
        )
    return folder


def shipped_as(config: Config) -> str | None:
    """The name of the shipped model that was trained with this config, if there is one."""
    wanted = {name: value for name, value in asdict(config).items() if value is not None}
    for path in SHIPPED.glob("*/model.json"):
        saved = json.loads(path.read_text(encoding="utf-8"))["config"]
        if wanted == {name: value for name, value in saved.items() if value is not None}:
            return path.parent.name
    return None


def fingerprint(name: str | Path) -> str:
    return digest(locate(name) / "weights.safetensors")[:16]
