"""NLTK's data. It refuses hard-linked files, which is how conda installs it, so we make copies."""

import io
import shutil
import tempfile
from functools import cache
from pathlib import Path

from semattn.errors import Unavailable
from semattn.files import atomic, cache_folder, lock

#: Words that turn a meaning round. No list of stop words here holds them.
NEGATIONS = frozenset(
    [
        "no",
        "not",
        "nor",
        "never",
        "n't",
        "n’t",
        "nt",
        "none",
        "nobody",
        "nothing",
        "cannot",
        "without",
    ]
)


def nltk_folder(resource: str) -> Path:
    """A private copy of a resource such as `corpora/wordnet`, in a place that NLTK trusts."""
    import nltk

    root = cache_folder() / "nltk_data"
    target = root / resource
    if not target.is_dir():
        root.mkdir(parents=True, exist_ok=True)
        with lock(f"nltk/{resource}"):
            sources = (Path(place) / resource for place in nltk.data.path)
            # Another process may have made the copy while we waited.
            if not target.is_dir() and not any(_copy(source, target) for source in sources):
                _download(resource, target)
    if str(root) not in nltk.data.path:
        nltk.data.path.insert(0, str(root))
    return target


def _copy(source: Path, target: Path) -> bool:
    archive = source.with_suffix(".zip")
    if source.is_dir():
        with atomic(target) as draft:
            shutil.copytree(source, draft)
    elif archive.is_file():
        with tempfile.TemporaryDirectory() as scratch:
            shutil.unpack_archive(archive, scratch)
            return _copy(Path(scratch) / source.name, target)
    return target.is_dir()


def _download(resource: str, target: Path) -> None:
    import nltk

    with tempfile.TemporaryDirectory(dir=target.parents[1]) as scratch:
        nltk.download(target.name, scratch, quiet=True, print_error_to=io.StringIO())
        if not _copy(Path(scratch) / resource, target):
            raise Unavailable(
                f"NLTK's {target.name} is missing, and could not be downloaded. "
                f"Install it with: python -m nltk.downloader {target.name}"
            )


@cache
def stop_words() -> frozenset[str]:
    """NLTK's English list, with the clitics that spaCy splits off, and without negations."""
    listed = (nltk_folder("corpora/stopwords") / "english").read_text(encoding="utf-8").split()
    clitics = [mark + end for mark in "'’" for end in ("s", "m", "re", "ve", "d", "ll")]
    words = {*listed, *clitics, "ca", "wo", "would", "could"}
    return frozenset(word for word in words - NEGATIONS if not word.endswith("n't"))
