"""NLTK's data and spaCy's model. A channel on the loopback interface stands in for conda-forge."""

import asyncio
import hashlib
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nltk
import pytest
import spacy

from semattn.errors import Unavailable
from semattn.text import conda_forge, parsing, resources


@pytest.fixture
def publish(tmp_path, monkeypatch, empty_cache):
    """Puts a folder into the channel as a package, and returns its archive."""
    (noarch := tmp_path / "channel" / "noarch").mkdir(parents=True)
    (noarch / "repodata.json").write_text("{}")

    def add(name, version, folder):
        archive = Path(shutil.make_archive(str(noarch / f"{name}-{version}-0"), "bztar", folder))
        about = {"name": name, "version": version, "build": "0", "build_number": 0}
        about |= {"size": archive.stat().st_size, "subdir": "noarch"}
        about["sha256"] = hashlib.sha256(archive.read_bytes()).hexdigest()
        (noarch / "repodata.json").write_text(json.dumps({"packages": {archive.name: about}}))
        return archive

    handler = partial(SimpleHTTPRequestHandler, directory=noarch.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(conda_forge, "CHANNEL", f"http://127.0.0.1:{server.server_port}")
        yield add
        server.shutdown()


@pytest.fixture
def nltk_package(tmp_path, publish):
    for name in ("wordnet", "brown", "unwanted"):
        (folder := tmp_path / "files/lib/nltk_data/corpora" / name).mkdir(parents=True)
        (folder / "README").write_text(name)
        (folder / "README").chmod(0o664)
    return publish("nltk_data", "2022.05.27", tmp_path / "files")


@pytest.fixture
def installed(tmp_path, monkeypatch, publish):
    """The only place where NLTK looks, which starts empty. Its own downloads all fail."""
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "installed")])
    monkeypatch.setattr(nltk, "download", lambda *args, **kwargs: False)
    return tmp_path / "installed"


def test_missing_nltk_data_names_the_command_that_installs_it(installed):
    with pytest.raises(Unavailable, match=r"python -m nltk\.downloader wordnet$"):
        resources.nltk_folder("corpora/wordnet")


@pytest.mark.parametrize("zipped", [False, True])
def test_nltk_data_is_found_once_it_is_installed(installed, zipped):
    folder = installed / "corpora" / "stopwords"
    folder.mkdir(parents=True)
    (folder / "english").write_text("the\n")
    if zipped:
        shutil.make_archive(str(folder), "zip", folder.parent, folder.name)
        shutil.rmtree(folder)
    copy = resources.nltk_folder("corpora/stopwords")
    assert (copy / "english").read_text() == "the\n"
    assert not copy.is_relative_to(installed)


def test_workers_that_start_together_share_one_copy(installed, monkeypatch):
    (installed / "corpora" / "stopwords").mkdir(parents=True)
    both, copytree, copies = threading.Barrier(2), shutil.copytree, []

    def copy_in_step(source, target):
        with suppress(threading.BrokenBarrierError):
            both.wait(timeout=0.5)
        copies.append(copytree(source, target))

    monkeypatch.setattr(shutil, "copytree", copy_in_step)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(resources.nltk_folder, ["corpora/stopwords"] * 2)
    assert first == second
    assert len(copies) == 1


def test_one_download_brings_all_that_we_use_and_leaves_nothing_else(installed, nltk_package):
    async def as_in_a_notebook():
        return resources.nltk_folder("corpora/wordnet")

    first = asyncio.run(as_in_a_notebook())
    nltk_package.unlink()
    assert (
        nltk.corpus.reader.CorpusReader(str(resources.nltk_folder("corpora/brown")), ".*").raw()
        == "brown"
    )
    assert {path.name for path in first.parent.iterdir()} == {"wordnet", "brown"}
    assert {path.name for path in first.parents[2].iterdir()} == {"nltk_data", "locks"}


def test_a_package_that_was_altered_is_refused(installed, nltk_package, tmp_path):
    (tmp_path / "files" / "more").write_text("more")
    shutil.make_archive(str(nltk_package).removesuffix(".tar.bz2"), "bztar", tmp_path / "files")
    with pytest.raises(Unavailable, match="the checksum is wrong"):
        resources.nltk_folder("corpora/wordnet")
    assert not list((tmp_path / "cache").rglob("README"))


def test_a_missing_spacy_model_is_downloaded_once(publish, tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "SPACY_MODEL", "en_absent")
    with pytest.raises(Unavailable, match=r"python -m spacy download en_absent$"):
        parsing.english.__wrapped__()
    (folder := tmp_path / "files/site-packages/en_absent/en_absent-3.8.0").mkdir(parents=True)
    spacy.blank("en", meta={"name": "served"}).to_disk(folder)
    archive = publish("spacy-model-en_absent", "3.8.0", tmp_path / "files")
    assert parsing.english.__wrapped__().meta["name"] == "served"
    archive.unlink()
    assert parsing.english.__wrapped__().meta["name"] == "served"
