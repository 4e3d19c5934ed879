"""Imports point one way, and the reference's names have working examples."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from semattn import optional, source_hashes
from semattn.files import PACKAGE, STUDY
from semattn.notebook import cells

#: As in docs/architecture.md. A module may import from its own layer, and from those after it.
LAYERS = [
    "__init__ __main__ cli",
    "extensions",
    "notebook",
    "study",
    "inference",
    "show",
    "training",
    "models",
    "text",
    "source_hashes bootstrap characters cores custom errors estimates files optional progress "
    "telemetry validation",
]
REFERENCE = "".join(
    (STUDY / f"docs/{part}reference.md").read_text() for part in ("", "extensions/")
)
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


def test_each_public_name_has_an_example():
    rows = re.findall(r"^\| `(semattn[\w.]*)` \| (`.*`) \|", REFERENCE, re.M)
    names = [(module, name) for module, listed in rows for name in re.findall(r"\w+", listed)]
    assert names
    for module, name in names:
        exec(f"from {module} import {name}", {})
        assert re.search(rf"\b{name}[(.:]|semattn\.{name}\b", "\n".join(EXAMPLES)), name


@pytest.mark.corpus
def test_the_references_examples_run(minilm, tmp_path):
    (tmp_path / "answers.txt").write_text("The parcel came very late\nIt costs far too much\n")
    (tmp_path / "examples.py").write_text("\n".join(EXAMPLES))
    subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, check=True)
    assert (tmp_path / "my-run/figures/curves.png").exists()


def test_only_the_declared_notebooks_import_the_extensions():
    users = {
        path.stem
        for path in STUDY.glob("notebooks/*.ipynb")
        if any(".extensions." in name for name in imported("\n".join(cells.read(path))))
    }
    assert users == set(optional.NOTEBOOKS)


def test_the_extra_installs_the_libraries_that_are_looked_for():
    project = tomllib.loads((STUDY / "pyproject.toml").read_text())["project"]
    extra = {Requirement(each).name for each in project["optional-dependencies"]["extensions"]}
    homes = packages_distributions()
    assert {canonicalize_name(homes[name][0]) for name in optional.LIBRARIES} == extra


def test_the_code_that_computes_numbers_imports_only_hashed_code():
    """But for these, which compute none. Else an edit could change a number and keep its record."""
    harmless = "errors progress files optional custom source_hashes cores characters estimates show"
    harmless += " study.lab study.store study.records study.published extensions.exploration"
    hashed = {name for files in source_hashes._LOADED.values() for name in files}
    known = {name.removesuffix(".py").replace("/", ".") for name in hashed}
    known |= {name.removesuffix(".py").replace("/", ".") for name in source_hashes.NO_NUMBERS}
    known = {name.removesuffix(".__init__") for name in known} | {*harmless.split()}
    for name in (name for name in hashed if name.endswith(".py")):
        for used in imported((PACKAGE / name).read_text()):
            assert any(f"{used}.".startswith(f"semattn.{each}.") for each in known), (name, used)


def test_the_cuda_environment_gets_the_lock_files_versions():
    lock = (STUDY / "environment.lock.yml").read_text().replace("- pytorch=", "- torch=")
    locked = {canonicalize_name(n): v for n, v in re.findall(r"- ([\w.-]+?)==?([^=\s]+)", lock)}
    lines = (STUDY / "constraints.txt").read_text().splitlines()[1:]
    pinned = {canonicalize_name(name): v for name, v in (line.split("==") for line in lines)}
    for name in "torch", "transformers", "sentence-transformers", "numpy", "pandas", "spacy":
        assert pinned[name] == locked[name]
