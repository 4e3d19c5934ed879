"""Imports point one way, and the notebooks use only what the reference lists."""

import ast
from collections import Counter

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


def test_the_reference_lists_all_that_the_notebooks_use():
    lines, missing = (STUDY / "docs/reference.md").read_text().splitlines(), set()
    for path in STUDY.glob("notebooks/*.ipynb"):
        source = "\n".join(cells.read(path))
        nodes = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Attribute)]
        for name in imported(source):
            module, _, last = name.removeprefix("semattn.").rpartition(".")
            wanted = [(module, last)] if module else []
            if PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py").is_file():
                used = [n.attr for n in nodes if getattr(n.value, "id", "") == last]
                wanted = [(name.removeprefix("semattn."), each) for each in used if module]
            for place, member in wanted:
                if not any(f"`{place}`" in line and f"`{member}" in line for line in lines):
                    missing.add(f"{place}.{member}")
    assert not missing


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
