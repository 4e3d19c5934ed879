"""Records, and the lab that hands them out."""

import json
import multiprocessing
import os
import shutil
import signal
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from semattn.errors import SemattnError
from semattn.extensions.study.datasets import banking77
from semattn.extensions.study.experiments import systems
from semattn.files import atomic
from semattn.inference import attribution, storage
from semattn.models.config import La, Zhuang
from semattn.study import recorded_runs, records
from semattn.study.datasets import splits
from semattn.study.experiments import erasure, sts2017
from semattn.study.lab import Lab
from semattn.study.store import COMMITTED
from semattn.text import arrays
from semattn.training import fitting, losses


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


@pytest.mark.slow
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


def test_a_raised_version_retires_a_steps_records(lab):
    assert lab.find(recorded_runs.run, {"config": La()})
    assert not lab.find(replace(recorded_runs.run, version=2), {"config": La()})


@pytest.mark.parametrize("has_source", [True, False])
def test_a_users_step_never_gets_our_record_nor_we_theirs(lab, has_source):
    def track_scores(lab, configs):
        return {"mine": True}

    if not has_source:
        code = "def track_scores(lab, configs): return {'mine': True}"
        exec(code, typed := {"__name__": "__main__"})
        track_scores = typed["track_scores"]
    ours, mine = sts2017.track_scores, records.step()(track_scores)
    settings = {"configs": Zhuang.as_written().with_seeds(3)}
    assert mine.key(settings) == ours.key(settings)
    assert lab.result(mine, **settings) == {"mine": True} and lab.find(mine, settings)
    assert "Primary" in lab.result(ours, **settings)


def test_a_rerun_computes_cached_arrays_again_but_only_once(lab, empty_cache):
    calls = []

    def features(lab, n):
        found = arrays.cached("features", lambda: calls.append(n) or {"x": np.array(len(calls))})
        return {"x": found["x"]}

    step = records.Step("features", features, version=1, code="fixed")
    assert [lab.result(step, n=n)["x"] for n in (1, 2)] == [1, 1]
    time.sleep(0.02)
    again = Lab(lab.folder, "cpu", rerun=True)
    time.sleep(0.02)  # A file's time is coarser than the clock.
    assert [again.result(step, n=n)["x"] for n in (1, 2)] == [2, 2]


def test_weights_go_with_their_record(lab, small, tmp_path, monkeypatch):
    config, text = small["tai"], "the dog runs"
    first = lab.model(config)
    first.save(tmp_path / "shipped" / "small")
    monkeypatch.setitem(storage.SHIPPED, "tree", tmp_path / "shipped" / "small")
    lab.train({"": config})

    monkeypatch.setitem(losses.LOSSES, "kld", losses.mse)  # As if the package had been edited.
    rerun = Lab(tmp_path / "rerun", "cpu", rerun=True)
    rerun.train({"": config})
    later = Lab(rerun.folder, "cpu").model(config).encode(text)
    np.testing.assert_array_equal(later, rerun.model(config).encode(text))
    assert not np.allclose(later, first.encode(text))
    np.testing.assert_array_equal(lab.model(config).encode(text), first.encode(text))


@pytest.mark.parametrize(
    "call",
    [
        lambda lab: lab.train({"": La(data="sik")}),
        lambda lab: lab.result(systems.pair_scores, entrant="TF-IDF", tests=["sik"], limit=20),
        lambda lab: erasure.pairs_of("banking", La(), "test"),
        lambda lab: banking77.sample("dev", 10),
    ],
)
def test_an_unknown_data_set_is_refused(lab, call):
    with pytest.raises(
        SemattnError, match=r"one of sick|Did you mean (sick|banking77)|are test, train"
    ):
        call(lab)


def test_a_new_attribution_method_is_the_only_one_computed(lab, small, monkeypatch):
    config, calls = replace(small["la"], epochs=1), []
    monkeypatch.setattr(erasure, "K", 1)  # The made-up texts have three words.
    before = erasure.erasure_by_method(lab, [config], "test", 10)
    for name, method in attribution.METHODS.items():

        def counted(pairs, name=name, attribute=method.attribute):
            calls.append(name)
            return attribute(pairs)

        monkeypatch.setitem(attribution.METHODS, name, replace(method, attribute=counted))
    longest = attribution.Method(lambda p: [np.array([*map(len, w)]) for w in p.words], "Longest")
    monkeypatch.setitem(attribution.METHODS, "longest", longest)
    after = erasure.erasure_by_method(lab, [config], "test", 10)
    assert after.pop("Longest")["pairs"] == 10 and after == before
    assert calls == ["weights"], "each method is compared with attention, and needs no other"


def test_a_rerun_trains_once_for_a_model_and_its_record(small, tmp_path, monkeypatch):
    fits, fit = [], fitting.fit
    monkeypatch.setattr(fitting, "fit", lambda *given: fits.append(1) or fit(*given))
    rerun = Lab(tmp_path / "rerun", "cpu", rerun=True)
    rerun.model(small["tai"])
    rerun.train({"": small["tai"]})
    assert len(fits) == 1


def test_a_rerun_leaves_the_weights_of_other_folders_records(lab, small, tmp_path, monkeypatch):
    config, text = small["tai"], "the dog runs"
    lab.train({"": config})
    first = lab.model(config).encode(text)
    monkeypatch.setitem(losses.LOSSES, "kld", losses.mse)  # As if the package had been edited.
    Lab(tmp_path / "rerun", "cpu", rerun=True).train({"": config})
    np.testing.assert_array_equal(lab.model(config).encode(text), first)


def test_configs_in_a_dict_count_for_a_steps_key(lab, small, pair_file):
    step, settings = squaring(lab.folder.with_name("log")), {"grid": {"La": small["la"]}}
    before = step.key(settings)
    pair_file.write_text(pair_file.read_text() + "\n")
    assert step.key(settings) != before


def test_a_run_whose_weights_are_lost_gets_a_record_of_its_new_ones(
    lab, small, empty_cache, monkeypatch, capsys
):
    config = small["tai"]
    before = lab.result(recorded_runs.run, config=config)
    shutil.rmtree(empty_cache / "models")
    monkeypatch.setitem(losses.LOSSES, "kld", losses.mse)  # Another processor differs too.
    scores = recorded_runs.similarities(lab.model(config), splits(config)["test"])
    after = lab.result(recorded_runs.run, config=config)
    assert "trained again" in capsys.readouterr().err and after["weights"] != before["weights"]
    np.testing.assert_allclose(5 * scores, after["predictions"]["test"], atol=1e-3)


def test_each_shipped_model_has_the_weights_of_its_committed_record(lab):
    for folder in storage.SHIPPED.values():
        record = lab.find(recorded_runs.run, {"config": storage.read(folder).config})
        assert record["result"]["weights"] == storage.fingerprint(folder.name)
