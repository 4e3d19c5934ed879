"""Finding a model's folder. This needs no torch."""

from pathlib import Path

from semattn.encoders import hub
from semattn.errors import SemattnError
from semattn.files import PACKAGE, digest, user_path
from semattn.inference.storage import read
from semattn.models.config import Config

SHIPPED = PACKAGE / "shipped"
DEFAULT_MODEL = "english"


def _place(name: str | Path) -> Path:
    shipped = isinstance(name, str) and name in (folder.name for folder in SHIPPED.iterdir())
    return SHIPPED / name if shipped else user_path(name)


def is_saved(name: str | Path) -> bool:
    """Whether it names a model of ours, and not some other sentence encoder."""
    if (folder := _place(name)).is_dir():
        return not any((folder / file).exists() for file in ("config.json", "modules.json"))
    return not hub.is_name(name) or folder.parent.is_dir()


def locate(name: str | Path) -> Path:
    if not is_saved(name):
        return _encoder_folder(encoder_name(name))
    if not (folder := _place(name)).is_dir():
        shipped = ", ".join(sorted(folder.name for folder in SHIPPED.iterdir()))
        raise SemattnError(
            f"{str(name)!r} is not a folder, a name on the hub such as owner/model, or a shipped "
            f"model: {shipped}."
        )
    return folder


def _encoder_folder(name: str) -> Path:
    """A model on the hub is downloaded by its own library, which knows the files that it needs."""
    if Path(name).is_absolute():
        return Path(name)
    if not ((cached := hub.snapshot(name)) and any(cached.rglob("*.safetensors"))):
        from semattn.encoders.library import open_model

        open_model(name)
    return hub.snapshot(name) or hub.folder(name)


def encoder_name(name: str | Path) -> str:
    """The name under which a model is found again from any folder."""
    folder = _place(name)
    return str(folder.resolve() if folder.is_dir() and folder.parent != SHIPPED else name)


def shipped_as(config: Config) -> str | None:
    """The name of the shipped model that was trained with this config, if there is one."""
    same = (folder for folder in SHIPPED.iterdir() if vars(read(folder).config) == vars(config))
    return next((folder.name for folder in same), None)


def fingerprint(name: str | Path) -> str:
    folder = locate(name)
    files = [folder / "weights.safetensors"] if is_saved(name) else folder.rglob("*.safetensors")
    return "".join(sorted(digest(path)[:16] for path in files))
