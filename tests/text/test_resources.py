"""NLTK's data and spaCy's model. A loopback server stands in for NLTK and conda-forge."""

import asyncio
import hashlib
import io
import shutil
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import nltk
import pyarrow
import pytest
import spacy

from semattn.errors import Unavailable
from semattn.text import conda_forge, download, parsing, resources


@pytest.fixture
def publish(tmp_path, monkeypatch, empty_cache):
    """Puts a folder into the channel as a package, and returns its archive."""
    (site := tmp_path / "site").mkdir()

    def add(name, suffix, folder):
        tar = io.BytesIO()
        with tarfile.open(fileobj=tar, mode="w:bz2" if suffix == "tar.bz2" else "w") as packed:
            for each in folder.iterdir():
                packed.add(each, each.name)
        (archive := site / f"{name}.{suffix}").write_bytes(tar.getvalue())
        if suffix == "conda":
            with zipfile.ZipFile(archive, "w") as outer:
                inner = pyarrow.compress(tar.getvalue(), "zstd", asbytes=True)
                outer.writestr(f"pkg-{name}.tar.zst", inner)
        sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
        monkeypatch.setitem(conda_forge.PACKAGES, name, (archive.name, sha256))
        return archive

    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(conda_forge, "CHANNEL", url := f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(resources, "NLTK_SITE", url)
        monkeypatch.setattr(download, "RETRIES", 0)
        yield add
        server.shutdown()


@pytest.fixture
def nltk_package(tmp_path, publish):
    for name in ("wordnet", "brown", "unwanted"):
        (folder := tmp_path / "files/lib/nltk_data/corpora" / name).mkdir(parents=True)
        (folder / "README").write_text(name)
        (folder / "README").chmod(0o664)
    return publish("nltk_data", "tar.bz2", tmp_path / "files")


@pytest.fixture
def installed(tmp_path, monkeypatch, publish):
    """The only place where NLTK looks, which starts empty."""
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "installed")])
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


@pytest.mark.parametrize("served", ["zip", "sign-in page"])
def test_conda_forge_is_asked_only_if_nltks_site_fails(installed, nltk_package, tmp_path, served):
    (archive := tmp_path / "site/corpora/wordnet.zip").parent.mkdir()
    archive.write_text("<html>Sign in</html>")
    if served == "zip":
        with zipfile.ZipFile(archive, "w") as files:
            files.writestr("wordnet/README", "from the site")
    folder = resources.nltk_folder("corpora/wordnet")
    assert (folder / "README").read_text() == ("from the site" if served == "zip" else "wordnet")
    assert (folder.parent / "brown").exists() == (served != "zip")


def test_nltk_data_comes_through_a_proxy(installed, tmp_path, monkeypatch):
    """Our server is the proxy, and maps the whole URL that it is asked for to a file."""
    proxy, site = resources.NLTK_SITE, resources.NLTK_SITE + "/proxied"
    (folder := tmp_path / "site" / site.replace("//", "/") / "corpora").mkdir(parents=True)
    with zipfile.ZipFile(folder / "wordnet.zip", "w") as files:
        files.writestr("wordnet/README", "proxied")
    monkeypatch.setattr(resources, "NLTK_SITE", site)
    monkeypatch.setenv("http_proxy", proxy)
    monkeypatch.setenv("no_proxy", "none.invalid")
    assert (resources.nltk_folder("corpora/wordnet") / "README").read_text() == "proxied"


def test_only_the_wanted_folders_are_unpacked_and_an_old_scratch_goes(nltk_package, empty_cache):
    (empty_cache / ".unpacking/left").mkdir(parents=True)
    with conda_forge.unpacked("nltk_data", ["lib/nltk_data/corpora/brown/"], "") as files:
        assert [path.parent.name for path in files.rglob("README")] == ["brown"]
        assert not (files / "left").exists()


def test_a_package_that_was_altered_is_refused(installed, nltk_package, tmp_path):
    nltk_package.write_bytes(nltk_package.read_bytes() + b"more")
    with pytest.raises(Unavailable, match="the checksum is wrong"):
        resources.nltk_folder("corpora/wordnet")
    assert not list((tmp_path / "cache").rglob("README"))


def test_a_missing_spacy_model_is_downloaded_once(publish, tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "SPACY_MODEL", "en_absent")
    monkeypatch.setitem(conda_forge.PACKAGES, "en_absent", ("absent.conda", ""))
    with pytest.raises(Unavailable, match=r"python -m spacy download en_absent$"):
        parsing.english.__wrapped__()
    (folder := tmp_path / "files/site-packages/en_absent/en_absent-3.8.0").mkdir(parents=True)
    spacy.blank("en", meta={"name": "served"}).to_disk(folder)
    archive = publish("en_absent", "conda", tmp_path / "files")
    assert parsing.english.__wrapped__().meta["name"] == "served"
    archive.unlink()
    assert parsing.english.__wrapped__().meta["name"] == "served"
