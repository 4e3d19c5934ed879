"""Writing a user's function or class as source that needs none of their other code.

The source holds the definition, and all of the user's own code and values that it reaches, as they
now stand in memory. What no source can give is refused.
"""

import ast
import functools
import hashlib
import inspect
import io
import math
import pickle
import re
import symtable
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from types import FunctionType
from typing import Any

from semattn.custom import running
from semattn.custom.definitions import Definition, names_module, unreadable
from semattn.custom.running import attribute, is_own_code
from semattn.errors import SemattnError

#: An array of up to this many numbers is written into the source.
LARGEST_ARRAY = 10_000
_NUMBERS = "bool", "int", "uint", "float", "bfloat", "complex"


class _Clash(SemattnError):
    """One name is wanted for two values."""


def title_of(definition: Any) -> str:
    """Its name, as an identifier."""
    if not (inspect.isroutine(definition) or inspect.isclass(definition)):
        raise unreadable(definition)
    return re.sub(r"\W|^(?=\d)", "_", definition.__name__)


def standalone(definition: Any, strict: bool = True, as_typed: bool = False) -> str:
    """Source that defines it in an empty module. `as_typed` keeps the expressions of defaults and
    attributes in place of their values. If not `strict`, the source is only to be hashed, so a
    hash may stand for a value, and bytecode for a function that has no text."""
    try:
        return _Scope(strict, as_typed).source_of(title_of(definition), definition)
    except _Clash:
        return _Scope(strict, as_typed, is_nested=True).source_of(title_of(definition), definition)


def _unwrapped(value: Any) -> tuple[Any, int]:
    """The function under libraries' decorators, and how many of those there are."""
    count = 0
    while callable(value) and not is_own_code(value) and attribute(value, "__wrapped__"):
        value, count = value.__wrapped__, count + 1
    return value, count


def _is_imported(value: Any) -> bool:
    home, title = (attribute(value, name) for name in ("__module__", "__name__"))
    is_named = isinstance(home, str) and isinstance(title, str)
    return is_named and attribute(sys.modules.get(home), title) is value


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    used = (s for s in table.get_symbols() if s.is_referenced() or s.is_declared_global())
    yield from (symbol.get_name() for symbol in used if symbol.is_global())
    for child in table.get_children():
        yield from _globals(child)


@dataclass
class _Scope:
    """The lines that bind some names. If names clash, as two closures' do, the source `is_nested`:
    each definition is then made inside a function, with its own names."""

    strict: bool
    as_typed: bool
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
        home, title = attribute(value, "__module__"), attribute(value, "__name__")
        if inspect.ismodule(value):
            if running.is_own(vars(value)):
                raise SemattnError(
                    f"Your code uses your module {title} as a whole. Name what it needs from it, "
                    f"as in {name}.function, and assign to none of its names."
                )
            line = f"import {title} as {name}"
        elif is_own_code(_unwrapped(value)[0]):
            line = self._nested(name, value) if self.is_nested else self._defined(name, value)
        elif _is_imported(value):
            line = f"from {home} import {title} as {name}"
            line += f"\n{home!r}" * names_module(home, self.strict)
        else:
            seen: dict[str, Any] = {}
            line = f"{name} = {self.literal(name, value, seen)}"
            for each in seen.items():
                self.bind(*each)
        self.lines.append(line)

    def _nested(self, name: str, value: Any) -> str:
        inner = replace(self, outer=self, values={name: value}, lines=[])
        last = inner._defined(name, value)
        body = "\n\n".join([*inner.lines, last, f"return {name}"])
        return f"def _scope():\n{textwrap.indent(body, '    ')}\n{name} = _scope()"

    def _defined(self, name: str, value: Any) -> str:
        own, decorators = _unwrapped(value)
        definition = Definition(self.strict, None if self.as_typed else self.literal)
        try:
            is_class = inspect.isclass(own)
            node = definition.of_class(own) if is_class else definition.of_function(own, decorators)
        except SemattnError:
            if self.strict or is_class or (running.has_file(own.__globals__) and _is_def(own)):
                raise
            return self._bytecode(name, own)
        if self.is_nested and any(isinstance(each, ast.Global) for each in ast.walk(node)):
            raise SemattnError(f"{node.name} changes a global variable. Keep that on an object.")
        source, seen = definition.source(node), definition.seen
        for key, held in ({} if is_class else running.own_attributes(own)).items():
            source += f"\n{node.name}.{key} = {self.literal(key, held, seen)}"
        try:
            used = {*_globals(symtable.symtable(source, name, "exec"))} & seen.keys()
        except SyntaxError:
            raise SemattnError(
                f"{node.name} changes a variable of the function around it. Keep that on an object."
            ) from None
        is_new = self._claim(node.name, value) or node.name == name
        for each in sorted(used):
            if each != node.name or _is_another(seen[each], value):
                self.bind(each, seen[each])
        for each, module in definition.submodules.items():
            self.bind(each, module)
        return source * is_new + f"\n{name} = {node.name}" * (name != node.name)

    def _bytecode(self, name: str, function: FunctionType) -> str:
        """For a lambda, or a function that was typed at a bare prompt."""
        seen, used = running.names_seen(function), running.names_used(function)
        for each in sorted(used & seen.keys() - {name}):
            if inspect.ismodule(value := seen[each]) and running.is_own(vars(value)):
                value = {key: vars(value)[key] for key in sorted(used & vars(value).keys())}
            self.bind(each, value)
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
        if kind is functools.partial:
            return "{}.partial({}, *{}, **{})".format(
                *each([functools, value.func, value.args, value.keywords])
            )
        if _is_imported(value) or inspect.ismodule(value) or is_own_code(_unwrapped(value)[0]):
            alias = "_" + re.sub(r"\W", "_", str(attribute(value, "__name__")))
            while seen.setdefault(alias, value) is not value:
                alias += "_"
            return alias
        if not self.strict:
            return self._hashed(name, value, seen)
        if isinstance(value, Enum):
            return f"{each([kind])[0]}[{value.name!r}]"
        if library == "torch" and kind.__name__ in ("device", "dtype"):
            made = f"device('{value}')" if kind.__name__ == "device" else str(value).split(".")[1]
            return f"{each([sys.modules[library]])[0]}.{made}"
        numbers = str(attribute(value, "dtype")).removeprefix("torch.")
        is_array = library in ("torch", "numpy") and kind.__name__ in ("Tensor", "ndarray", numbers)
        if is_array and numbers.startswith(_NUMBERS) and math.prod(value.shape) <= LARGEST_ARRAY:
            module, items = each([sys.modules[library], value.tolist()])
            if kind.__name__ == numbers:  # One of NumPy's scalars.
                return f"{module}.{numbers}({items})"
            return f"{module}.asarray({items}, dtype={module}.{numbers})"
        raise _from_outside(name, value)

    def _hashed(self, name: str, value: Any, seen: dict[str, Any]) -> str:
        """A config by its fields, a step by its name, and other data by a hash of its content.
        The user's own code in any of them is written out."""
        if type(value).__module__ == "semattn.models.config":
            return repr(repr(value))
        if type(value).__name__ == "Step":
            code = f", {self.literal(name, value.function, seen)}" if value.is_own else ""
            return repr(value.name) + code
        try:
            digest, own = _Hasher().hashed(value)
        except Exception:  # Not everything can be hashed, and each fails in its own way.
            raise _from_outside(name, value) from None
        return self.literal(name, (digest, *own) if own else digest, seen)


class _Hasher(pickle.Pickler):
    """It writes a pickle only to hash it. A pickle would hold the user's code by its name alone."""

    def __init__(self) -> None:
        self.stream, self.own = io.BytesIO(), list[Any]()
        super().__init__(self.stream)

    def persistent_id(self, value: Any) -> Any:
        if is_own_code(value):
            self.own.append(value)
            return len(self.own)
        if type(value).__name__ in ("Tensor", "Parameter"):  # Its pickle holds its address.
            numbers = value.detach().cpu().double().numpy().tobytes()
            return f"{value.dtype} {value.shape} {hashlib.sha256(numbers).hexdigest()}"
        return None

    def hashed(self, value: Any) -> tuple[str, list[Any]]:
        self.dump(value)
        return hashlib.sha256(self.stream.getvalue()).hexdigest()[:32], self.own


def _is_def(function: FunctionType) -> bool:
    return function.__name__ != "<lambda>"


def _is_another(named: Any, value: Any) -> bool:
    """Whether a definition's own name has since been given to another definition."""
    own = _unwrapped(named)[0]
    return is_own_code(own) and own is not _unwrapped(value)[0]


def _from_outside(name: str, value: Any) -> SemattnError:
    return SemattnError(
        f"Your code uses {name}, a {type(value).__name__} from outside it, which can be "
        "neither recorded nor saved. Make it inside your function or class."
    )
