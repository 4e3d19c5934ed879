"""Writing a user's function or class as source that needs none of their other code.

The source holds the definition as it now stands in memory, and all of the user's own code and
values that it reaches. What no source can give is refused.
"""

import ast
import inspect
import math
import symtable
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass
from enum import Enum
from importlib.machinery import PathFinder
from types import FunctionType
from typing import Any

from semattn.custom import running
from semattn.errors import SemattnError

#: An array of up to this many numbers is written into the source.
LARGEST_ARRAY = 10_000


class _Clash(SemattnError):
    """One name is wanted for two values."""


def standalone(definition: Any, strict: bool = True) -> str:
    """Source that defines it in an empty module. If not `strict`, the source is only to be hashed,
    so a hash may stand for a value, and bytecode for a function that has no text."""
    if not (inspect.isroutine(definition) or inspect.isclass(definition)):
        raise _unreadable(definition)
    name = definition.__name__.strip("<>") + "_" * definition.__name__.startswith("<")
    try:
        return _Scope(strict).source_of(name, definition)
    except _Clash:
        return _Scope(strict, is_nested=True).source_of(name, definition)


def _unreadable(definition: Any) -> SemattnError:
    return SemattnError(f"Cannot read the code of {definition!r}. Write it with def or class.")


def _is_own(value: Any) -> bool:
    if inspect.isclass(value):
        module = sys.modules.get(value.__module__)
        return module is None or running.is_own(vars(module))
    return isinstance(value, FunctionType) and running.is_own(value.__globals__)


def _unwrapped(value: Any) -> tuple[Any, int]:
    """The function under libraries' decorators, and how many of those there are."""
    count = 0
    while callable(value) and not _is_own(value) and hasattr(value, "__wrapped__"):
        value, count = value.__wrapped__, count + 1
    return value, count


def _methods(member: Any) -> list[FunctionType]:
    """The functions behind a member of a class, whatever its decorators."""
    kinds = "fget", "fset", "fdel", "func", "__func__"
    inner = [getattr(member, kind, None) for kind in kinds if hasattr(type(member), "__get__")]
    found = [inspect.unwrap(each) for each in (member, *inner) if callable(each)]
    return [each for each in found if isinstance(each, FunctionType) and _is_own(each)]


def _names_seen(function: FunctionType) -> dict[str, Any]:
    names = dict(function.__globals__)
    if getattr(names.get("open"), "__wrapped__", None) is open:  # IPython wraps the built-in.
        del names["open"]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is still empty.
            names[name] = cell.cell_contents
    return names


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced())
    for child in table.get_children():
        yield from _globals(child)


@dataclass
class _Definition(ast.NodeTransformer):
    """The text of one function or class, brought up to date with the object. `seen` has the names
    that it may use, and gains one for each value that has to be written out."""

    scope: "_Scope"
    seen: dict[str, Any] = field(default_factory=dict)
    module: running.Namespace = field(default_factory=dict)

    def of_function(self, function: FunctionType, decorators: int) -> ast.FunctionDef:
        found = running.candidates(function)
        node = next((n for n, text in found if running.is_compiled_from(function, n, text)), None)
        if not isinstance(node, ast.FunctionDef):
            raise self._not_found(function, function)
        if len(node.decorator_list) < decorators:
            raise SemattnError(f"Put the decorator of {node.name} above its def, with an @.")
        if self.scope.strict:  # The others are wrappers of the user's, which are written apart.
            del node.decorator_list[: len(node.decorator_list) - decorators]
        self._update_function(node, function)
        return node

    def _not_found(self, definition: Any, function: FunctionType) -> SemattnError:
        if running.has_file(function.__globals__) and function.__name__ != "<lambda>":
            return running.needs_reload(definition.__name__, function.__globals__)
        return _unreadable(definition)

    def _update_function(self, node: ast.FunctionDef, function: FunctionType) -> None:
        """A default was computed when the `def` ran, perhaps from a value that has changed."""
        self.seen |= _names_seen(function)
        self.module, given = function.__globals__, node.args
        defaults, keywords = function.__defaults__ or (), function.__kwdefaults__ or {}
        if len(given.defaults) != len(defaults):
            raise self._not_found(function, function)
        each = zip(given.defaults, defaults, strict=True)
        given.defaults = [self._expression(node.name, *pair) for pair in each]
        given.kw_defaults = [
            old and self._expression(node.name, old, keywords.get(argument.arg))
            for argument, old in zip(given.kwonlyargs, given.kw_defaults, strict=True)
        ]

    def of_class(self, kind: type) -> ast.ClassDef:
        """A class with no method has no code to find, and is written from its attributes."""
        every = [each for member in vars(kind).values() for each in _methods(member)]
        methods = [m for m in every if m.__qualname__ == f"{kind.__qualname__}.{m.__name__}"]
        methods = [m for m in methods if not (is_dataclass(kind) and _is_generated(m))]
        if methods:
            node = self._find_class(kind, methods)
        elif is_dataclass(kind) or issubclass(kind, tuple | Enum):
            node = self._fields_only(kind)
        else:
            node = ast.ClassDef(kind.__name__, [], [], [ast.Pass()], [], [])
        if not issubclass(kind, tuple | Enum):  # Their members are fixed when they are made.
            self._update_class(node, kind, methods)
        return node

    def _find_class(self, kind: type, methods: list[FunctionType]) -> ast.ClassDef:
        for node, text in running.candidates(methods[0]):
            if not (isinstance(node, ast.ClassDef) and node.name == kind.__name__):
                continue
            written = [line for line in node.body if isinstance(line, ast.FunctionDef)]
            lines = [
                next((n for n in written if running.is_compiled_from(method, n, text)), None)
                for method in methods
            ]
            if all(lines) and all(line.name in vars(kind) or "__" in line.name for line in written):
                for line, method in zip(lines, methods, strict=True):
                    self._update_function(line, method)  # type: ignore[arg-type]
                return node
        raise self._not_found(kind, methods[0])

    def _fields_only(self, kind: type) -> Any:
        """A dataclass, a named tuple or an enum in a file. Its `class` statement does the work."""
        try:
            (node,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
        except (OSError, TypeError):
            raise SemattnError(
                f"Cannot read the code of {kind.__name__}. Give it a method, or use a dict."
            ) from None
        self.seen |= vars(sys.modules[kind.__module__])
        return node

    def _update_class(self, node: ast.ClassDef, kind: type, methods: list[FunctionType]) -> None:
        """Its bases and attributes become those that it has now."""
        bases = vars(kind).get("__orig_bases__") or [b for b in kind.__bases__ if b is not object]
        written: list[Any] = [*node.bases, *[None] * len(bases)]
        node.bases = [
            self._expression(node.name, *each) for each in zip(written, bases, strict=False)
        ]
        lines: dict[Any, Any] = {running.assigned_name(line): line for line in node.body}
        for name, member in vars(kind).items():
            inner = _methods(member)
            is_special = name.startswith("__") and name.endswith("__") and not inner
            is_written = any(each in methods for each in inner) and name not in lines
            if is_special or is_written or name == "_abc_impl" or any(map(_is_generated, inner)):
                continue
            if name in lines:
                lines[name].value = self._expression(name, lines[name].value, member)
            else:
                value = ast.unparse(self._expression(name, None, member))
                node.body += ast.parse(f"{name} = {value}").body

    def _expression(self, owner: str, written: ast.expr | None, value: Any) -> ast.expr:
        """The expression as it is written, if that plainly still gives the value."""
        if written is not None:
            with suppress(ValueError):
                if repr(ast.literal_eval(written)) == repr(value):
                    return written
            running.check_constant(owner, value, self.module, written)
            first, *rest = ast.unparse(written).split(".")
            found = self.seen.get(first, self)
            for name in rest:
                found = getattr(found, name, self)
            if found is value and first != owner:
                return written
        return ast.parse(self.scope.literal(owner, value, self.seen), mode="eval").body

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        """`helpers.act` becomes `helpers_act`, which is then written out like any other name."""
        self.generic_visit(node)
        module = isinstance(node.value, ast.Name) and self.seen.get(node.value.id)
        if not (inspect.ismodule(module) and running.is_own(vars(module))):
            return node
        if not isinstance(node.ctx, ast.Load) or node.attr not in vars(module):
            return node  # The module itself is then wanted, which is refused.
        running.check_constant(node.attr, value := vars(module)[node.attr], vars(module))
        name = f"{ast.unparse(node.value)}_{node.attr}"
        while self.seen.setdefault(name, value) is not value:
            name += "_"
        return ast.Name(name, ast.Load())

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST:
        """An import inside a function would read the user's file anew, whatever it then holds."""
        modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else node.names
        for name in (getattr(each, "name", each).partition(".")[0] for each in modules):  # type: ignore[union-attr]
            spec = PathFinder.find_spec(name)
            about = spec and {"__file__": spec.origin, "__path__": spec.submodule_search_locations}
            if getattr(node, "level", 0) or (about and running.is_own(about)):
                raise SemattnError(
                    f"Your code imports your own module in a function: {ast.unparse(node)}. "
                    "Move that line to the top of the cell or the file."
                )
        return node

    visit_ImportFrom = visit_Import


def _is_generated(method: FunctionType) -> bool:
    """As the methods that a dataclass is given are."""
    return method.__name__.startswith("__") and "__create_fn__" in method.__code__.co_qualname


@dataclass
class _Scope:
    """The lines that bind some names. If names clash, as two closures' do, the source `is_nested`:
    each definition is then made inside a function, with its own names."""

    strict: bool
    is_nested: bool = False
    outer: "_Scope | None" = None
    values: dict[str, Any] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)

    def source_of(self, name: str, value: Any) -> str:
        self.bind(name, value)
        return "\n\n".join(self.lines)

    def _claim(self, name: str, value: Any) -> bool:
        """Whether the name is new here."""
        if name not in self.values:
            self.values[name] = value
            return True
        if self.values[name] is not value:
            raise _Clash(f"Your code has two different things named {name}. Rename one of them.")
        return False

    def _is_outside(self, name: str, value: Any) -> bool:
        """Whether an enclosing scope has this binding, as it does for a function that recurs."""
        if not self.outer:
            return False
        if name in self.outer.values:
            return self.outer.values[name] is value
        return self.outer._is_outside(name, value) and self.outer._claim(name, value)

    def bind(self, name: str, value: Any) -> None:
        """Add the lines that give a name its value, after all that those need."""
        if not self._claim(name, value) or self._is_outside(name, value):
            return
        home, title = getattr(value, "__module__", ""), getattr(value, "__name__", "")
        if inspect.ismodule(value):
            if running.is_own(vars(value)):
                raise SemattnError(
                    f"Your code uses your module {title} as a whole. Name what it needs from it, "
                    f"as in {name}.function, and assign to none of its names."
                )
            line = f"import {title} as {name}"
        elif _is_own(_unwrapped(value)[0]):
            line = self._nested(name, value) if self.is_nested else self._defined(name, value)
        elif title and getattr(sys.modules.get(home), title, None) is value:
            line = f"from {home} import {title} as {name}"
            if self.strict and not home.startswith(("torch", "semattn")):
                line += f"\n{home!r}"  # The hash leaves an import's module out, and keeps this.
        else:
            seen: dict[str, Any] = {}
            line = f"{name} = {self.literal(name, value, seen)}"
            for each in seen.items():
                self.bind(*each)
        self.lines.append(line)

    def _nested(self, name: str, value: Any) -> str:
        inner = _Scope(self.strict, True, self, {name: value})
        last = inner._defined(name, value)
        body = "\n\n".join([*inner.lines, last, f"return {name}"])
        return f"def _scope():\n{textwrap.indent(body, '    ')}\n{name} = _scope()"

    def _defined(self, name: str, value: Any) -> str:
        (own, decorators), definition = _unwrapped(value), _Definition(self)
        try:
            is_class = inspect.isclass(own)
            node = definition.of_class(own) if is_class else definition.of_function(own, decorators)
        except SemattnError:
            if self.strict or is_class or (running.has_file(own.__globals__) and _is_def(own)):
                raise
            return self._bytecode(name, own)
        if self.is_nested and any(isinstance(each, ast.Global) for each in ast.walk(node)):
            raise SemattnError(f"{node.name} changes a global variable. Keep that on an object.")
        source, seen = ast.unparse(definition.visit(node)), definition.seen
        attributes = {} if is_class else vars(own)
        for key in (key for key in attributes if not key.startswith("__")):
            source += f"\n{node.name}.{key} = {self.literal(key, attributes[key], seen)}"
        try:
            used = {*_globals(symtable.symtable(source, name, "exec"))} & seen.keys()
        except SyntaxError:
            raise SemattnError(
                f"{node.name} changes a variable of the function around it. Keep that on an object."
            ) from None
        is_new = self._claim(node.name, value) or node.name == name
        for each in sorted(used):
            if each != node.name or _is_another(seen[each], value):
                running.check_constant(each, seen[each], definition.module)
                self.bind(each, seen[each])
        return source * is_new + f"\n{name} = {node.name}" * (name != node.name)

    def _bytecode(self, name: str, function: FunctionType) -> str:
        """For a lambda, or a function that was typed at a bare prompt."""
        seen = _names_seen(function)
        codes = running.nested_code(function.__code__)
        used = {each for code in codes for each in (*code.co_names, *code.co_freevars)}
        for each in sorted(used & seen.keys() - {name}):
            self.bind(each, seen[each])
        defaults = function.__defaults__, function.__kwdefaults__
        self.bind(f"{name}_defaults", defaults)
        return f"{name} = {running.instructions(function.__code__)!r}"

    def literal(self, name: str, value: Any, seen: dict[str, Any]) -> str:
        """An expression for a value. A function or a class in it gets a name in `seen`."""

        def each(items: Any) -> list[str]:
            return [self.literal(name, item, seen) for item in items]

        kind, library = type(value), type(value).__module__.partition(".")[0]
        if kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if kind in (bool, int, float, complex, str, bytes, type(None)):
            return repr(value)
        if kind is dict:
            pairs = zip(each(value), each(value.values()), strict=True)
            return f"{{{', '.join(map(': '.join, pairs))}}}"
        if kind in (list, tuple):
            items = "".join(f"{item}, " for item in each(value))
            return f"[{items}]" if kind is list else f"({items})"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(each(value)))}])"
        if kind in (staticmethod, classmethod):
            return f"{kind.__name__}({each([value.__func__])[0]})"
        title = getattr(value, "__name__", "")
        is_imported = getattr(sys.modules.get(getattr(value, "__module__", "")), title, 0) is value
        if is_imported or inspect.ismodule(value) or _is_own(_unwrapped(value)[0]):
            alias = f"_{title.strip('<>').replace('.', '_')}"
            while seen.setdefault(alias, value) is not value:
                alias += "_"
            return alias
        if not self.strict:
            return self._hashed(name, value, seen)
        is_array = kind.__name__ in ("Tensor", "ndarray") and library in ("torch", "numpy")
        if library == "numpy" and getattr(value, "shape", None) == ():
            return each([value.item()])[0]
        if is_array and math.prod(value.shape) <= LARGEST_ARRAY:
            module, numbers = each([sys.modules[library], value.tolist()])
            return f"{module}.asarray({numbers}, dtype={module}.{str(value.dtype).split('.')[-1]})"
        raise _from_outside(name, value)

    def _hashed(self, name: str, value: Any, seen: dict[str, Any]) -> str:
        """Data by its hash, a config by its fields, and a step by its name and its own code."""
        import joblib

        if type(value).__module__ == "semattn.models.config":
            return repr(repr(value))
        if type(value).__name__ == "Step":
            code = f", {self.literal(name, value.function, seen)}" if value.is_own else ""
            return repr(value.name) + code
        if _is_own(type(value)) and hasattr(value, "__dict__"):
            return self.literal(name, (type(value), vars(value)), seen)
        if type(value).__name__ == "partial":
            return self.literal(name, (value.func, value.args, value.keywords), seen)
        try:
            return repr(joblib.hash(value))
        except Exception:  # Not everything can be hashed, and each fails in its own way.
            raise _from_outside(name, value) from None


def _is_def(function: FunctionType) -> bool:
    return function.__name__ != "<lambda>"


def _is_another(named: Any, value: Any) -> bool:
    """Whether a definition's own name has since been given to another definition."""
    own = _unwrapped(named)[0]
    return _is_own(own) and own is not _unwrapped(value)[0]


def _from_outside(name: str, value: Any) -> SemattnError:
    return SemattnError(
        f"Your code uses {name}, a {type(value).__name__} from outside it, which can be "
        "neither recorded nor saved. Make it inside your function or class."
    )
