"""The papers' part of the package starts without the libraries that read users' files."""

import subprocess
import sys

SCRIPT = """
import importlib, pkgutil, sys
import semattn.study.lab, semattn.text

for module in pkgutil.iter_modules(semattn.text.__path__, "semattn.text."):
    importlib.import_module(module.name)
print(*sys.modules)
"""


def test_the_study_imports_no_reader_of_files():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True
    )
    loaded = set(done.stdout.split())
    assert "semattn.text.vectors" in loaded
    assert not loaded & {"chardet", "openpyxl", "python_calamine", "xlrd"}
