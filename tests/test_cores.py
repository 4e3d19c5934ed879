"""Thread counts follow the process's affinity and its container's CPU limit."""

import os
import subprocess
import sys

import pytest

from semattn import cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These limits are Linux's.")
OLD_QUOTA, OLD_PERIOD = "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"


@pytest.fixture
def container(tmp_path, monkeypatch):
    """The folder of limits, on a machine of 64 cores whose affinity allows 8."""
    (tmp_path / "cpu").mkdir()
    monkeypatch.setattr(cores, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "200000 100000\n"}, 2),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "1600000 100000\n"}, 8),
        ({OLD_QUOTA: "-1\n", OLD_PERIOD: "100000\n"}, 8),
        ({OLD_QUOTA: "250000\n", OLD_PERIOD: "100000\n"}, 3),
    ],
)
def test_the_lower_of_the_affinity_and_the_quota_counts(container, files, expected):
    for name, content in files.items():
        (container / name).write_text(content)
    assert cores.available() == cores.threads() == expected
    cores.limit_threads()
    assert os.environ["OMP_NUM_THREADS"] == str(expected)


def test_the_users_own_count_is_kept(container):
    os.environ["OMP_NUM_THREADS"] = "12"
    cores.limit_threads()
    assert cores.threads() == 12


@pytest.mark.slow
@pytest.mark.parametrize("imports", ["semattn, torch", "torch, semattn"])
def test_torch_keeps_to_the_limit_whichever_loads_first(imports):
    program = f"""
import pathlib
read = pathlib.Path.read_text
pathlib.Path.read_text = lambda path, *rest, **named: (
    "100000 100000" if path.name == "cpu.max" else read(path, *rest, **named)
)
import {imports}
print(torch.get_num_threads())
"""
    environment = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.strip() == "1"
