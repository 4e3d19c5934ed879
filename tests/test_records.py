"""Records, and the lab that hands them out."""

import inspect
import json
import multiprocessing
import os
import shutil
import signal
import threading
import time
from dataclasses import replace

import pytest

from semattn.errors import SemattnError
from semattn.files import PACKAGE, atomic
from semattn.models import attention
from semattn.models.config import La
from semattn.study import code_changes, recorded_runs, records
from semattn.study.lab import COMMITTED, Lab


def squaring(log, pause=0.0):
    """A step that leaves its process's id in a file each time that it really runs."""

    def square(lab, x):
        with log.open("a") as file:
            file.write(f"{os.getpid()}\n")
        time.sleep(pause)
        return {"y": x * x, "undefined": float("nan")}

    log.touch()
    return records.Step("square", square, version=1)


def test_a_step_runs_once_unless_forced_or_changed(lab, tmp_path):
    log = tmp_path / "log"
    step = squaring(log)
    assert lab.result(step, x=3) == lab.result(step, x=3) == {"y": 9, "undefined": None}
    assert len(log.read_text().split()) == 1
    forced = Lab(lab.folder, "cpu", rerun=True)
    for each, asked in [(forced, step), (forced, step), (lab, replace(step, version=2))]:
        each.result(asked, x=3)
    assert len(log.read_text().split()) == 3


def test_it_says_how_many_records_need_computing(lab, tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("SEMATTN_QUIET", raising=False)
    step = squaring(tmp_path / "log")
    lab.result(step, x=2)
    assert [r["y"] for r in lab.results(step, [{"x": x} for x in (1, 2, 3)])] == [1, 4, 9]
    assert "2 of 3" in capsys.readouterr().err


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"format": 1}', "\0\0"])
def test_a_damaged_record_is_named_and_rebuilt(lab, tmp_path, capsys, damage):
    step = squaring(tmp_path / "log")
    lab.result(step, x=3)
    (path,) = lab.folder.rglob("*.json")
    path.write_text(damage)
    assert lab.result(step, x=3)["y"] == json.loads(path.read_text())["result"]["y"] == 9
    assert capsys.readouterr().err.count(f"{path} is damaged") == 1


def test_a_newer_record_is_left_alone(lab, tmp_path):
    step = squaring(tmp_path / "log")
    lab.result(step, x=3)
    (path,) = lab.folder.rglob("*.json")
    path.write_text('{"format": 99}')
    with pytest.raises(SemattnError, match="newer semattn"):
        lab.result(step, x=3)


def test_a_key_covers_the_config_and_the_users_files(small, pair_file, vector_file):
    def key(config):
        return recorded_runs.run.key({"config": config})

    keys = [key(small["la"]), key(replace(small["la"], seed=1))]
    for path in (pair_file, vector_file):
        path.write_text(path.read_text() + "\n")
        keys.append(key(small["la"]))
    assert len(set(keys)) == 4
    assert key(La(penalty=1)) == key(La(penalty=1.0))


def test_every_committed_record_is_filed_under_its_own_key():
    paths = list(COMMITTED.rglob("*.json"))
    assert paths
    for path in paths:
        record = json.loads(path.read_text())
        identity = {name: record[name] for name in ("step", "version", "config", "data")}
        assert records.key_of(identity) == f"{path.parent.name}/{path.stem}"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_two_processes_share_a_folder_and_do_the_work_once(lab, tmp_path):
    step, many = squaring(tmp_path / "log", pause=0.2), [{"x": x} for x in range(3)]
    other = multiprocessing.get_context("fork").Process(target=lab.results, args=(step, many))
    other.start()
    assert [result["y"] for result in lab.results(step, many)] == [0, 1, 4]
    other.join()
    assert other.exitcode == 0 and len((tmp_path / "log").read_text().split()) == 3


def test_joblib_gives_what_one_process_gives(lab, small, tmp_path):
    grid = {"GRU": small["zhuang"]}
    assert Lab(tmp_path / "two", "cpu", jobs=2).train(grid, 2).equals(lab.train(grid, 2))


def test_a_dask_sweep_survives_a_lost_worker(tmp_path):
    from distributed import LocalCluster

    log = tmp_path / "log"
    step = squaring(log, pause=0.5)

    def kill_the_first_to_start():
        deadline = time.time() + 60
        while not log.read_text() and time.time() < deadline:
            time.sleep(0.01)
        os.kill(int(log.read_text().split()[0]), signal.SIGKILL)

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        threading.Thread(target=kill_the_first_to_start, daemon=True).start()
        lab = Lab(tmp_path / "results", "cpu", scheduler=cluster.scheduler_address)
        assert [r["y"] for r in lab.results(step, [{"x": x} for x in range(4)])] == [0, 1, 4, 9]
    assert len(log.read_text().split()) == 5, "the killed task must have run twice"
    assert str(os.getpid()) not in log.read_text().split()


def test_the_committed_records_are_vouched_for():
    """After an edit to the package, retrain what it changes, or else run `make accept`."""
    assert code_changes.current() == code_changes.accepted()


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Edits a copy of the package, which is then the one whose code is hashed."""
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("shipped"))
    monkeypatch.setattr(code_changes, "PACKAGE", copy)

    def forget():
        code_changes.definitions.cache_clear()
        code_changes.behind.cache_clear()

    def change(name, old, new):
        text = (copy / name).read_text()
        assert old in text
        (copy / name).write_text(text.replace(old, new))
        forget()

    yield change
    forget()


def test_a_record_says_that_the_packages_code_has_changed(lab, edit, capsys):
    edit("training/losses.py", "def mse(", "# A comment.\n\n\ndef mse(")
    moved = inspect.getsource(attention.penalty)
    edit("models/attention.py", moved, "")
    edit("models/heads.py", "class Squash(", f"{moved}\n\nclass Squash(")
    lab.train({"La": La()})
    assert not lab.outdated and not capsys.readouterr().err

    edit("models/heads.py", "(left + right) / 2", "left + right")
    lab.train({"La": La()})
    assert lab.outdated == {"run"} and "(LaHead)" in capsys.readouterr().err
    assert not lab.folder.exists(), "nothing may be retrained unasked"
