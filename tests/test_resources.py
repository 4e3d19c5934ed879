import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import nltk
import pytest

from semattn.errors import Unavailable
from semattn.text import parsing, resources


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The only place where NLTK looks, which starts empty. Its downloads all fail."""
    monkeypatch.setenv("SEMATTN_CACHE", str(tmp_path / "cache"))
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


def test_a_missing_spacy_model_names_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr(parsing, "SPACY_MODEL", "en_absent")
    with pytest.raises(Unavailable, match=r"python -m spacy download en_absent$"):
        parsing.english.__wrapped__()
