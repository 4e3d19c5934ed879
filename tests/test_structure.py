"""Imports point one way, and the reference's names are few and have working examples."""

import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from semattn.files import PACKAGE, STUDY
from semattn.notebook import cells

#: As in docs/architecture.md. A module may import from its own layer, and from those after it.
LAYERS = [
    "__init__ __main__ cli",
    "exploration",
    "notebook",
    "study",
    "inference",
    "attribution",
    "show",
    "training",
    "encoders",
    "models",
    "text",
    "inputs",
    "source_hashes "
    "bootstrap characters cores custom errors estimates files progress telemetry validation",
]
REFERENCE = (STUDY / "docs/reference.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```", REFERENCE, re.S)
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}


def imported(source):
    """Each name that is taken from the package, wherever the import stands."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("semattn"):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (f"{a.name}.__init__" for a in node.names if a.name.startswith("semattn"))


def upward(module, source):
    own = RANK[module.split("/")[0].removesuffix(".py")]
    return [name for name in imported(source) if RANK.get(name.split(".")[1], 1) < own]


def test_imports_point_one_way():
    sources = {p.relative_to(PACKAGE).as_posix(): p.read_text() for p in PACKAGE.rglob("*.py")}
    assert {name: up for name, source in sources.items() if (up := upward(name, source))} == {}
    assert upward("show/x.py", "def f():\n    from semattn.study import lab")
    assert upward("text/x.py", "import semattn")


def test_no_modules_import_each_other_in_a_circle():
    """Wherever the import stands: at the top, in a function, or for type checking."""
    paths = {path.relative_to(STUDY).with_suffix(""): path for path in PACKAGE.rglob("*.py")}
    modules = {".".join(p.parts).removesuffix(".__init__"): path for p, path in paths.items()}

    def home(name):
        return name if name in modules else home(name.rpartition(".")[0])

    needs = {name: {*map(home, imported(path.read_text()))} for name, path in modules.items()}
    del needs["semattn"]  # It only passes on the names of other modules, when they are first used.
    TopologicalSorter({name: others - {name} for name, others in needs.items()}).prepare()


def test_the_papers_notebooks_import_from_few_modules():
    code = [cell for path in STUDY.glob("notebooks/0[1-7]*.ipynb") for cell in cells.read(path)]
    assert len({name.rpartition(".")[0] for name in imported("\n".join(code))}) <= 12


def test_each_public_name_has_an_example():
    rows = re.findall(r"^\| `(semattn[\w.]*)` \| (`.*`) \|", REFERENCE, re.M)
    names = [(module, name) for module, listed in rows for name in re.findall(r"\w+", listed)]
    assert f"These {len(names)} names" in REFERENCE
    for module, name in names:
        exec(f"from {module} import {name}", {})
        assert re.search(rf"\b{name}[(.:]|semattn\.{name}\b", "\n".join(EXAMPLES)), name


@pytest.mark.corpus
def test_the_references_examples_run(minilm, tmp_path):
    (tmp_path / "answers.txt").write_text("The parcel came very late\nIt costs far too much\n")
    (tmp_path / "examples.py").write_text("\n".join(EXAMPLES))
    subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, check=True)
    assert (tmp_path / "my-run/figures/curves.png").exists()


@pytest.mark.slow
def test_the_papers_part_needs_no_library_of_the_other_two():
    code = """import sys
from semattn.models.config import La
from semattn.study.lab import Lab
from semattn.text import Pair
from semattn.training import fitting
pairs = [Pair("A dog runs", "A cat sleeps", 2.0), Pair("A man sings", "A man is singing", 5.0)]
fitting.try_out(La(memory=4, sentence_size=4), {"train": pairs}, "cpu")
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"tokenizers", "onnxruntime", "transformers", "openpyxl"} & set(loaded)


def test_only_its_own_notebook_imports_the_survey_tool():
    users = {
        path.stem
        for path in STUDY.glob("notebooks/*.ipynb")
        if any(".exploration." in name for name in imported("\n".join(cells.read(path))))
    }
    assert users == {"10_explore_your_texts"}


def test_no_folder_of_the_package_is_crowded():
    files = [path for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts]
    assert max(Counter(path.parent for path in files).values()) <= 16
