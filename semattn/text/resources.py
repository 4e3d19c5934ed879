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
    {"no", "not", "nor", "never", "n't", "n’t", "nt", "none", "nobody", "nothing"}
    | {"cannot", "without"}
)
_PRONOUNS = """i me my myself we our ours ourselves you your yours yourself yourselves he him his
himself she her hers herself it its itself they them their theirs themselves what which who whom
this that these those a an the all any both each few more most other some such own same"""
_VERBS = """am is are was were be been being have has had having do does did doing can could will
would should ca wo ain aren couldn didn doesn don hadn hasn haven isn ma mightn mustn needn shan
shouldn wasn weren won wouldn it's she's should've that'll you'd you'll you're you've"""
_LINKS = """about above after again against and as at because before below between but by down
during for from further here how if in into just now of off on once only or out over so than then
there through to too under until up very when where while why with"""
_SCRAPS = "d ll m o re s t ve y 'd 'll 'm 're 's 've ’d ’ll ’m ’re ’s ’ve"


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
    """English function words: those of NLTK's list but its negations, and the clitics."""
    return frozenset(f"{_PRONOUNS} {_VERBS} {_LINKS} {_SCRAPS}".split())
