"""NLTK's data, which comes to the cache when it is first needed.

NLTK refuses files that are hard-linked or that a group may write to, as those of conda's package
are. So we work on copies.
"""

import shutil
import tempfile
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from semattn.files import atomic, cache_folder, lock
from semattn.text.download import download

NLTK_SITE = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages"
CORPORA = """wordnet wordnet_ic reuters abc brown gutenberg webtext pros_cons product_reviews_1
product_reviews_2"""
RESOURCES = [*(f"corpora/{name}" for name in CORPORA.split()), "models/word2vec_sample"]
#: Negation words. No list of stop words here holds them.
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
_CONNECTIVES = """about above after again against and as at because before below between but by down
during for from further here how if in into just now of off on once only or out over so than then
there through to too under until up very when where while why with"""
_CLITICS = "d ll m o re s t ve y 'd 'll 'm 're 's 've ’d ’ll ’m ’re ’s ’ve"


def nltk_folder(resource: str) -> Path:
    """A private copy of a resource such as `corpora/wordnet`, in a place that NLTK trusts."""
    import nltk

    root = cache_folder() / "nltk_data"
    target = root / resource
    if not target.is_dir():
        with lock("nltk_data"):
            sources = (Path(place) / resource for place in nltk.data.path)
            # Another process may have made the copy while we waited.
            if not target.is_dir() and not any(_copy(source, target) for source in sources):
                _download(resource, root)
    if str(root) not in nltk.data.path:
        nltk.data.path.insert(0, str(root))
    return target


def _copy(source: Path, target: Path) -> bool:
    """From a folder, or from the zip file that NLTK keeps in its place."""
    if source.is_dir():
        with atomic(target) as draft:
            shutil.copytree(source, draft)
            for path in [draft, *draft.rglob("*")]:
                path.chmod(0o755 if path.is_dir() else 0o644)
    elif (archive := source.with_suffix(".zip")).is_file():
        _unzip(archive, target)
    return target.is_dir()


def _unzip(archive: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(archive) as files:
        files.extractall(scratch)
        _copy(Path(scratch, target.name), target)


def _download(resource: str, root: Path) -> None:
    """From NLTK's own site. Some networks reach only package registries, and conda-forge has all
    of NLTK's data in one large package, so from that we keep all that we may ever need."""
    from semattn.text.conda_forge import unpacked

    with suppress(OSError, zipfile.BadZipFile), tempfile.TemporaryDirectory() as scratch:
        archive = download(f"{NLTK_SITE}/{resource}.zip", Path(scratch, "resource.zip"))
        return _unzip(archive, root / resource)
    name = Path(resource).name
    remedy = f"Try again, or install NLTK's {name} with: python -m nltk.downloader {name}"
    missing = [each for each in {resource, *RESOURCES} if not (root / each).is_dir()]
    folders = [f"lib/nltk_data/{each}{end}" for each in missing for end in ("/", ".zip")]
    with unpacked("nltk_data", folders, remedy) as files:
        for each in missing:
            _copy(files / "lib/nltk_data" / each, root / each)


@cache
def stop_words() -> frozenset[str]:
    """English function words: those of NLTK's list but its negations, and the clitics."""
    return frozenset(f"{_PRONOUNS} {_VERBS} {_CONNECTIVES} {_CLITICS}".split())
