"""The code that trains is the code that its name covers."""

import importlib
import linecache
import os
import subprocess
import sys
import time
import uuid
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

from semattn import SemattnError, custom
from semattn.models.config import Zhuang
from semattn.study.records import step


def cell(text, namespace=None):
    """Runs some code as a notebook's cell, and gives the names."""
    name, namespace = f"<cell {uuid.uuid4()}>", namespace or {"__name__": "__main__"}
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    exec(compile(text, name, "exec"), namespace)
    return namespace


def built(name):
    return custom.find(name, {}, "part")


def value_of(definition):
    return (definition().forward if isinstance(definition, type) else definition)(1)


#: Each makes `part` from `T`, so that `part(1)` or `part().forward(1)` depends on it.
WAYS = {
    "a constant": "def part(x): return x * T",
    "a default": "def part(x, t=T): return x * t\nT = 0",
    "a keyword default": "def part(x, *, t=T): return x * t\nT = 0",
    "a closure": "def make(t):\n def part(x): return x * t\n return part\npart = make(T)",
    "two closures": "def make(t):\n def f(x): return x * t\n return f\n"
    "f, g = make(T), make(100)\ndef part(x): return f(x) + g(x)",
    "a class attribute": "class part:\n t = T\n def forward(self, x): return x * self.t\nT = 0",
    "an attribute set later": "class part:\n t = 0\n def forward(self, x): return x * self.t\n"
    "part.t = T",
    "a subclass with no method": "class Base:\n t = 0\n def forward(self, x): return x * self.t\n"
    "class part(Base):\n t = T",
    "a subclass of the same name": "class part:\n def forward(self, x): return x * T\n"
    "class part(part):\n def forward(self, x): return super().forward(x) + 1",
    "a class from a factory": "def make(t):\n class part:\n  scale = t\n"
    "  def forward(self, x): return x * self.scale\n return part\npart = make(T)",
    "a replaced method": "class part:\n def forward(self, x): return 0\n"
    "def other(self, x): return x * T\npart.forward = other",
    "a function's attribute": "def part(x): return x * part.t\npart.t = T",
    "a dict of functions": "def a(x): return x * T\nBY = {'a': a, 'b': abs}\n"
    "def part(x): return BY['a'](x)",
    "a decorator": "import functools\ndef scaled(t):\n def wrap(f):\n  @functools.wraps(f)\n"
    "  def inner(x): return t * f(x)\n  return inner\n return wrap\n"
    "@scaled(T)\ndef part(x): return x\nT = 0",
    "a base that is defined again": "class Base:\n def forward(self, x): return x * T\n"
    "class part(Base): pass\nclass Base:\n def forward(self, x): return 0",
    "a default that is defined again": "def f(x): return x * T\ndef part(x, g=f): return g(x)\n"
    "def f(x): return 0",
    "a library's decorator": "import torch\n@torch.no_grad()\ndef part(x): return x * T",
    "NumPy's number": "import numpy\nU = numpy.float64(T)\ndef part(x): return x * U",
    "a tensor": "import torch\nW = torch.tensor([T, 1.0])\ndef part(x): return float(W.sum())",
    "a dataclass": "from dataclasses import dataclass\n@dataclass\nclass part:\n t: int = T\n"
    " def forward(self, x): return x * self.t",
    "a method's decorator": "import functools\ndef scaled(t):\n def wrap(f):\n"
    "  @functools.wraps(f)\n  def inner(*x): return t * f(*x)\n  return inner\n return wrap\n"
    "class part:\n @scaled(T)\n def forward(self, x): return x\nT = 0",
    "a partial": "import functools\ndef f(x, t): return x * t\ng = functools.partial(f, t=T)\n"
    "def part(x): return g(x)",
    "an autograd function": "import torch\nclass F(torch.autograd.Function):\n @staticmethod\n"
    " def forward(ctx, x): return x * T\ndef part(x): return float(F.apply(torch.ones(1)))",
    "a layer as a default": "import torch\nD = torch.device('cpu')\n"
    "def part(x, act=torch.nn.ReLU()): return float(act(torch.tensor(T, device=D)))",
    "annotations": "class part:\n def forward(self, x: 'Missing') -> 'part': return x * T",
    "a dataclass's options": "from dataclasses import dataclass, field\n@dataclass(slots=True)\n"
    "class C:\n t: int = field(default=7, kw_only=True)\n u: int = 1\n"
    " def f(self): return 10 * self.t + self.u\ndef part(x): return C(T).f()",
    "recursion": "def make(t):\n def f(x): return g(x - 1) if x else t\n def g(x): return f(x)\n"
    " return f\na, b = make(T), make(7)\ndef part(x): return a(x) + b(x)",
}


@pytest.mark.parametrize("way", WAYS)
def test_a_name_keeps_the_value_that_its_code_had(way):
    namespace, expected = {"__name__": "__main__"}, {}
    for value in 2, 3, 2:
        cell(f"T = {value}\n{WAYS[way]}", namespace)
        expected[custom.register(namespace["part"])] = value_of(namespace["part"])
    assert len(expected) == len({*expected.values()}) == 2
    assert {name: value_of(built(name)) for name in expected} == expected


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import torch\nL = torch.nn.Linear(1, 1)\ndef part(x): return L(x)", "Make it inside"),
        ("import torch\ndef part(x, w=torch.nn.Linear(1, 1)): return w(x)", "in __init__"),
        ("def part(x): return globals()['f'](x)", "in a dict"),
        ("import numpy\nW = numpy.array(['a'])\ndef part(x): return W", "Make it inside"),
        ("f = lambda x: x\ndef part(x): return f(x)", "Write it with def"),
        ("import helpers\ndef part(x): return getattr(helpers, 'act')(x)", "helpers.function"),
        ("def part(x):\n from helpers import act\n return act(x)", "Move that line to the top"),
        (
            "def f(n):\n def part(x):\n  nonlocal n\n  n += 1\n return part\npart = f(0)",
            "on an object",
        ),
    ],
)
def test_what_cannot_be_captured_is_refused(helpers, code, message):
    with pytest.raises(SemattnError, match=message):
        custom.register(cell(code)["part"])


def test_one_name_from_two_libraries_is_two_parts():
    for code in "from {} import exp\ndef part(x): return exp", "def part(x):\n from {} import exp":
        assert len({custom.register(cell(code.format(m))["part"]) for m in ("math", "cmath")}) == 2


def test_a_parameter_is_not_taken_for_a_module_of_its_name(helpers):
    part = cell("import helpers\ndef part(helpers): return helpers.T")["part"]
    assert built(custom.register(part))(SimpleNamespace(T=7)) == 7


def test_a_submodule_is_imported_for_another_process():
    part = cell("import xml.dom.minidom\ndef part(x): return xml.dom.minidom.Node")["part"]
    source = custom.KNOWN[custom.register(part)]
    subprocess.run([sys.executable, "-I", "-c", f"{source}\npart(1)"], check=True)


HELPERS = """T = 2

def act(x):
    return x * T

class Part:
    shift = 10

    def forward(self, x):
        return act(x) + self.shift
"""


@pytest.fixture
def helpers(tmp_path, monkeypatch):
    """A module of the user's, and a function that edits its file."""
    (path := tmp_path / "helpers.py").write_text(HELPERS)
    os.utime(path, (time.time() - 100,) * 2)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    module = importlib.import_module("helpers")

    def edit(old, new):
        time.sleep(0.02)  # A file's time is coarser than the clock.
        path.write_text(path.read_text().replace(old, new))

    yield module, edit
    del sys.modules["helpers"]


EDITS = [("x * T", "x * T * T"), ("T = 2", "T = 30"), ("shift = 10", "shift = 200")]


@pytest.mark.parametrize("edit_of", EDITS)
@pytest.mark.parametrize(
    "code", ["import helpers\ndef part(x): return helpers.Part().forward(x)", ""]
)
def test_an_edited_file_must_be_reloaded_and_then_gives_a_new_name(helpers, edit_of, code):
    (module, edit), namespace = helpers, cell(f"T = 99\n{code}")

    def part():
        return namespace.get("part", module.Part)

    before = custom.register(part())
    edit(*edit_of)
    with pytest.raises(SemattnError, match=r"importlib.reload\(helpers\)"):
        custom.register(part())
    importlib.reload(module)
    assert value_of(built(custom.register(part()))) == value_of(part()) != 12
    assert value_of(built(before)) == 12


@pytest.mark.parametrize(
    "edit_of",
    [("T = 2", "T = 1 / 2"), ("class Part:", "class Part(dict):"), ("def act", "@abs\ndef act")],
)
def test_any_edit_to_a_files_code_asks_for_a_reload(helpers, edit_of):
    helpers[1](*edit_of)
    with pytest.raises(SemattnError, match="reload"):
        custom.register(helpers[0].Part)


@pytest.mark.parametrize(
    "holder",
    [
        "import types\nH = types.SimpleNamespace(f=f)",
        "class C(dict): pass\nH = C(f=f)",
        "import torch\nclass M(torch.nn.Module):\n def forward(self): return f()\n"
        "H = torch.nn.Sequential(M(), torch.nn.LayerNorm(1))",
        "import dataclasses\n@dataclasses.dataclass\nclass C:\n f: object\nH = C(f)",
    ],
)
def test_a_step_follows_the_code_inside_its_data(holder):
    code = "def f(): return {}\n" + holder + "\ndef own(lab): return H"
    first, again, edited = (step()(cell(code.format(n))["own"]).pinned().code for n in (1, 1, 2))
    assert first == again != edited


def test_a_helpers_constant_may_be_set_from_outside_and_its_comments_edited(helpers):
    (module, edit), code = helpers, "import helpers\nT = 5\ndef part(x): return helpers.act(x) + T"
    before = custom.register(part := cell(code)["part"])
    module.T = 4
    assert (value_of(built(before)), value_of(built(custom.register(part)))) == (7, 9)
    module.T = 2
    edit("def act", "# A comment.\ndef act")
    assert custom.register(part) == before


@pytest.fixture
def shell():
    main = sys.modules["__main__"]
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main


def run_in(shell, text):
    shell.run_cell(text, store_history=True).raise_error()


@pytest.mark.parametrize("edit_of", EDITS)
def test_autoreload_gives_a_new_name(helpers, shell, edit_of):
    run_in(shell, "%load_ext autoreload\n%autoreload 2")
    run_in(shell, "from helpers import Part")
    before = custom.register(shell.user_ns["Part"])
    helpers[1](*edit_of)
    run_in(shell, "pass")
    after = custom.register(part := shell.user_ns["Part"])
    assert after != before and value_of(built(after)) == value_of(part) != 12


def test_a_class_in_a_timed_cell_is_read(shell):
    for factor in 2, 3:
        run_in(
            shell,
            f"%%time\nimport math\nclass A:\n def forward(self, x): return math.exp({factor})",
        )
        assert value_of(built(custom.register(shell.user_ns["A"]))) == np.exp(factor)


def test_a_step_follows_its_helper_file_and_its_constants(lab, helpers):
    (module, edit), code = helpers, "import helpers\ndef own(lab): return {'y': helpers.act(K)}"
    namespace = cell(f"K = 1\n{code}")
    own = step()(namespace["own"])
    assert lab.result(own) == {"y": 2}
    namespace["K"] = 5
    assert lab.result(own) == {"y": 10}
    edit("x * T", "x * T * T")
    with pytest.raises(SemattnError, match="reload"):
        lab.result(own)
    importlib.reload(module)
    assert lab.result(own) == {"y": 20}


def test_a_step_follows_a_step_that_it_calls_and_refuses_what_has_no_hash(lab):
    inner = "from semattn.notebook import step\n@step()\ndef inner(lab): return {{'y': {}}}"
    namespace = cell("@step()\ndef outer(lab): return lab.result(inner)", cell(inner.format(1)))
    assert lab.result(namespace["outer"]) == {"y": 1}
    assert lab.result(cell(inner.format(2), namespace)["outer"]) == {"y": 2}
    cell("rows = (n for n in [1])\n@step()\ndef outer(lab): return {'y': next(rows)}", namespace)
    with pytest.raises(SemattnError, match="rows, a generator"):
        lab.result(namespace["outer"])


ATTENTION = """from torch import nn
class Warm(nn.Module):
    def __init__(self, size, config):
        super().__init__()
        self.score = nn.Linear(size, config.hops)
    def forward(self, H, mask):
        return (self.score(H).mT / TEMP).masked_fill(~mask[:, None], -1e9).softmax(-1)"""


def test_a_loop_over_a_constant_trains_a_model_for_each_value(lab, small, tmp_path):
    namespace, grid, alone = cell(ATTENTION), {}, []
    for namespace["TEMP"] in 0.01, 1.5, 100:
        grid[namespace["TEMP"]] = config = replace(small["la"], attention=namespace["Warm"])
        alone += replace(lab, folder=tmp_path / "alone").train({"": config}).mse.tolist()
    assert lab.train(grid).mse.tolist() == alone and len({*alone}) == len(alone)


@pytest.mark.parametrize(("loss", "size"), [("pcc", 1), ("pcc", 2), ("cosent", 1)])
def test_a_batch_that_gives_no_gradient_is_refused(lab, small, loss, size):
    with pytest.raises(SemattnError, match="has no gradient with batch_size"):
        lab.train({"": replace(small["zhuang"], loss=loss, batch_size=size)})
    lab.train({"": replace(small["zhuang"], loss="mse", batch_size=size, limit=20, epochs=1)})


def test_the_names_in_released_records_are_still_found():
    code = "from torch import nn\ndef huber(prediction, gold, lowest):\n"
    code += "    return nn.functional.huber_loss(prediction.score, gold, delta=0.5)"
    assert Zhuang(loss=cell(code)["huber"]).loss == "huber-ba7ae122"
