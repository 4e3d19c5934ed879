"""Finding the text that a running function was compiled from.

A file or a cell may have changed since it ran. So a text counts only if it compiles to the
instructions that the function has.
"""

import ast
import dis
import linecache
import sys
import sysconfig
import tokenize
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import SourcelessFileLoader
from pathlib import Path
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any

from semattn.errors import SemattnError
from semattn.files import PACKAGE

#: These depend on the layout, or on what else was compiled with a function.
_INCIDENTAL = {"NOP", "PUSH_NULL", "EXTENDED_ARG", "RESUME", "NOT_TAKEN"}
_BOOKKEEPING = {"_abc_impl", "_backward_cls", "_autograd_function_id", "__annotate_func__"}
type Namespace = Mapping[str, Any]


def is_own(module: Namespace) -> bool:
    """Whether a module, given by its names, is the user's and not an installed library."""
    name, file = module.get("__name__"), module.get("__file__")
    if not (file := file or next(iter(module.get("__path__", ())), None)) or name == "__main__":
        return name == "__main__" or name not in sys.modules
    path = Path(file).resolve()
    libraries = Path(sysconfig.get_path("stdlib")).resolve(), PACKAGE
    installed = {"site-packages", "dist-packages"} & {*path.parts}
    return not (installed or any(map(path.is_relative_to, libraries)))


def attribute(value: Any, name: str, default: Any = None) -> Any:
    """As `getattr`, for objects whose own `__getattr__` may raise anything."""
    with suppress(Exception):
        return getattr(value, name)
    return default


def is_own_code(value: Any) -> bool:
    """Whether it is a function or a class of the user's."""
    if isinstance(value, type):
        module = sys.modules.get(value.__module__)
        return module is None or is_own(vars(module))
    return isinstance(value, FunctionType) and is_own(value.__globals__)


def names_seen(function: FunctionType) -> dict[str, Any]:
    names = dict(function.__globals__)
    if attribute(names.get("open"), "__wrapped__") is open:  # IPython wraps the built-in.
        del names["open"]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is still empty.
            names[name] = cell.cell_contents
    return names


def names_used(function: FunctionType) -> set[str]:
    """Those of its attributes too."""
    codes = nested_code(function.__code__)
    return {name for code in codes for name in (*code.co_names, *code.co_freevars)}


def members(kind: type) -> dict[str, Any]:
    """A class's own attributes, without what Python and torch keep there for themselves."""
    return {
        name: member
        for name, member in vars(kind).items()
        if name not in _BOOKKEEPING
        and not isinstance(member, MemberDescriptorType)
        and (not name.startswith("__") or isinstance(member, FunctionType | classmethod))
    }


def instructions(code: CodeType) -> list[Any]:
    """What some code does. A jump's target is counted in instructions."""
    kept = [each for each in dis.get_instructions(code) if each.opname not in _INCIDENTAL]

    def argument(each: dis.Instruction) -> Any:
        if each.opcode in dis.hasjrel:
            return sum(other.offset < each.argval for other in kept)
        if isinstance(each.argval, frozenset):
            return sorted(map(repr, each.argval))
        return instructions(each.argval) if isinstance(each.argval, CodeType) else repr(each.argval)

    counts = code.co_argcount, code.co_kwonlyargcount
    return [counts, code.co_varnames, *((each.opname, argument(each)) for each in kept)]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


@lru_cache(maxsize=64)
def _compiled(text: str) -> list[CodeType]:
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return list(nested_code(compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)))
    return []


def _read(file: str) -> str:
    with suppress(SyntaxError, UnicodeDecodeError), tokenize.open(file) as stream:
        return stream.read()
    return ""


def _texts(function: FunctionType) -> list[str]:
    """Its file as it is now, or its cell. A cell such as %%time is known only to the history, and
    a function that %autoreload has patched names no file of its own."""
    for file in function.__code__.co_filename, function.__globals__.get("__file__", ""):
        if Path(file).is_file() and not file.endswith(".ipynb"):
            return [_read(file)]
        if lines := linecache.getlines(file):
            return ["".join(lines)]
    return _cells(only_magics=True)


def _cells(only_magics: bool) -> list[str]:
    """The code of the cells that have been run, the latest first."""
    history = _shell().history_manager.input_hist_raw if _shell() else []
    cells = [cell.lstrip() for cell in reversed(history)]
    return [
        _shell().transform_cell(cell.partition("\n")[2] if cell.startswith("%%") else cell)
        for cell in cells
        if cell.startswith("%%") or not only_magics
    ]


def class_text(kind: type) -> ast.ClassDef | None:
    """A guess at the statement that made a class with no method: the latest of its name."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    for text in filter(_compiled, [_read(file)] if Path(file).is_file() else _cells(False)):
        for node in reversed(list(ast.walk(ast.parse(text)))):
            if isinstance(node, ast.ClassDef) and node.name == kind.__name__:
                return node
    return None


def is_compiled_from(function: FunctionType, node: ast.AST, text: str) -> bool:
    """Whether this `def` in the text gives the function's instructions."""
    if not isinstance(node, ast.FunctionDef) or node.name != function.__code__.co_name:
        return False
    start = node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])
    return any(
        instructions(code) == instructions(function.__code__)
        for code in _compiled(text)
        if (code.co_name, code.co_firstlineno) == start
    )


def candidates(function: FunctionType) -> Iterator[tuple[ast.AST, str]]:
    """Each definition in the texts that it may come from, with that text. The one that is nearest
    to its own line comes first."""
    line = function.__code__.co_firstlineno
    for text in filter(_compiled, _texts(function)):
        nodes = ast.walk(ast.parse(text))
        found = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        found.sort(
            key=lambda n: (not n.lineno <= line <= (n.end_lineno or 0), abs(n.lineno - line))
        )
        yield from ((node, text) for node in found)


def has_file(module: Namespace) -> bool:
    return Path(module.get("__file__") or "").is_file()


def needs_reload(module: Namespace) -> SemattnError:
    if module["__name__"] == "__main__":
        remedy = "Start the program again."
    else:
        remedy = (
            f"Reload it with importlib.reload({module['__name__']}) and import its names again, "
            "or restart the kernel."
        )
    return SemattnError(f"{module['__file__']} was edited after it was loaded. {remedy}")


def check_fresh(module: Namespace) -> None:
    """Refuse a file whose code has changed since Python compiled it for its import. %autoreload
    keeps a module fresh without that step."""
    cached = Path(module.get("__cached__") or "")
    if not (has_file(module) and cached.is_file()) or _reloads_itself():
        return
    if Path(module["__file__"]).stat().st_mtime_ns > cached.stat().st_mtime_ns:
        loaded = SourcelessFileLoader(module["__name__"], str(cached)).get_code(module["__name__"])
        now = _compiled(_read(module["__file__"]))
        if not (loaded and now) or instructions(loaded) != instructions(now[0]):
            raise needs_reload(module)


def _shell() -> Any:
    return "IPython" in sys.modules and sys.modules["IPython"].get_ipython()


def _reloads_itself() -> bool:
    magics = _shell() and _shell().magics_manager.registry.get("AutoreloadMagics")
    return bool(magics and magics._reloader.enabled)


def assigned_name(line: ast.AST) -> str | None:
    """The one name that a statement gives a value to."""
    match line:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name), value=ast.expr()):
            return name
    return None


def own_attributes(function: FunctionType) -> dict[str, Any]:
    """What the user has set on a function, without what `functools.wraps` sets."""
    return {name: value for name, value in vars(function).items() if not name.startswith("__")}
