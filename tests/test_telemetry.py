"""No library reports on its use, or stores an identifier to report with."""

import os
import subprocess
import sys
from unittest.mock import Mock

import pytest
from huggingface_hub.constants import HF_HOME

from semattn import telemetry
from semattn.files import PACKAGE


def python(home, *arguments, **variables):
    """Runs as a new user would. Libraries may keep quiet when they find the variables of a test
    or of CI, so only a few are passed on."""
    kept = "PATH", "PYTHONPATH", "PYTHONNOUSERSITE", "SEMATTN_CACHE", "HF_HUB_CACHE"
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    environment |= {"HOME": str(home), "HF_HOME": HF_HOME, **variables}
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)


def test_a_command_that_encodes_stores_nothing_in_the_home_folder(minilm, tmp_path):
    python(tmp_path, "-m", "semattn", "compare", "It came", "It never came")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == []


def test_it_is_off_for_other_code_that_loads_the_libraries(tmp_path):
    program = """
import semattn, onnxruntime
from huggingface_hub.utils import build_hf_headers
print(build_hf_headers()["user-agent"])
"""
    sent = [part.split("/")[0] for part in python(tmp_path, "-c", program).split("; ")]
    assert sent == ["unknown", "hf_hub", "python"]
    assert not list(tmp_path.rglob("deviceid"))


def test_the_hubs_downloader_sends_no_reports(tmp_path):
    pytest.importorskip("hf_xet")
    program = "import semattn, hf_xet; print(dict(hf_xet.XetConfig().items())['telemetry.enabled'])"
    assert python(tmp_path, "-c", program).strip() == "False"


@pytest.mark.parametrize(("chosen", "calls"), [({}, 1), ({"ORT_DISABLE_TELEMETRY": "0"}, 0)])
def test_a_runtime_that_loaded_first_is_silenced_unless_the_user_chose(monkeypatch, chosen, calls):
    monkeypatch.setitem(sys.modules, "onnxruntime", runtime := Mock())
    monkeypatch.setattr(os, "environ", dict(chosen))
    telemetry.switch_off()
    assert runtime.disable_telemetry_events.call_count == calls
    assert os.environ == dict.fromkeys(telemetry.SWITCHES, "1") | chosen


def test_no_benchmark_loads_a_reporting_library_before_semattn():
    scripts = list((PACKAGE.parent / "benchmarks").glob("*.py"))
    reporting = {"onnxruntime", "huggingface_hub", "transformers", "sentence_transformers"}
    assert scripts
    for script in scripts:
        lines = [
            line
            for line in script.read_text().splitlines()
            if line.startswith(("import ", "from "))
        ]
        names = [line.split()[1].split(".")[0] for line in lines]
        first = next((name for name in names if name in {"semattn", "common", *reporting}), None)
        assert first not in reporting, script.name
