import nbformat
import pytest

BEGIN = """import pandas as pd
from semattn.models.config import La
from semattn.notebook import begin
lab, show = begin("mine", globals(), La)"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def notebook(*code, declared=""):
        made = [
            nbformat.v4.new_code_cell(cell)
            for cell in (f'out = "semattn-out"\n{declared}', BEGIN, *code)
        ]
        made[0].metadata.tags = ["parameters"]
        for cell in (cell for cell in made if cell.source.endswith("# skippable")):
            cell.metadata.tags = ["skippable"]
        kernel = {"name": "python3", "language": "python", "display_name": "Python"}
        nbformat.write(
            nbformat.v4.new_notebook(cells=made, metadata={"kernelspec": kernel}), "mine.ipynb"
        )
        return "mine.ipynb"

    return notebook
