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
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from semattn.errors import SemattnError
from semattn.files import PACKAGE

#: These depend on the layout, or on what else was compiled with a function.
_INCIDENTAL = {"NOP", "PUSH_NULL", "EXTENDED_ARG", "RESUME", "NOT_TAKEN"}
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
    if not (shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython()):
        return []
    cells = [cell.lstrip() for cell in reversed(shell.history_manager.input_hist_raw)]
    return [shell.transform_cell(c.partition("\n")[2]) for c in cells if c.startswith("%%")]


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


def needs_reload(name: str, module: Namespace) -> SemattnError:
    if module["__name__"] == "__main__":
        remedy = "Start the program again."
    else:
        remedy = (
            f"Reload it with importlib.reload({module['__name__']}) and import its names again, "
            "or restart the kernel."
        )
    return SemattnError(f"{name} in {module['__file__']} was edited after it was loaded. {remedy}")


def check_constant(
    name: str, value: object, module: Namespace, node: ast.AST | None = None
) -> None:
    """Refuse a value that differs from its literal in a file that has changed since its import.
    In an unchanged file, the user has set it on purpose. `node` is its expression, if known."""
    cached = Path(module.get("__cached__") or "")
    if not (has_file(module) and cached.is_file()):
        return
    if Path(module["__file__"]).stat().st_mtime_ns <= cached.stat().st_mtime_ns:
        return
    with suppress(ValueError, SyntaxError):
        lines: list[Any] = [] if node else ast.parse(_read(module["__file__"])).body
        written = [line.value for line in lines if assigned_name(line) == name]
        for each in [node] if node else written[-1:]:
            if repr(ast.literal_eval(each)) != repr(value):
                raise needs_reload(name, module)


def assigned_name(line: ast.AST) -> str | None:
    """The one name that a statement gives a value to."""
    match line:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name), value=ast.expr()):
            return name
    return None
