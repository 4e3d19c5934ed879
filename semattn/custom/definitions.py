"""The syntax tree of one of a user's functions or classes, made to agree with the object."""

import ast
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass
from enum import Enum
from importlib.machinery import PathFinder
from types import FunctionType
from typing import Any

from semattn.custom import running
from semattn.errors import SemattnError

#: `import torch` loads these. Any other submodule that a part uses gets an import of its own.
_LOADED = {f"torch.nn{name}" for name in ("", ".functional", ".init", ".utils", ".utils.rnn")}


def unreadable(definition: Any) -> SemattnError:
    return SemattnError(f"Cannot read the code of {definition!r}. Write it with def or class.")


def _methods(member: Any) -> list[FunctionType]:
    """The user's functions behind a member of a class, whatever its decorators."""
    kinds = ("fget", "fset", "fdel", "func", "__func__") * hasattr(type(member), "__get__")
    found = [member, *(running.attribute(member, kind) for kind in kinds)]
    found = [inspect.unwrap(each) for each in found if inspect.isroutine(each)]
    return [each for each in found if isinstance(each, FunctionType) and running.is_own_code(each)]


def _is_generated(method: FunctionType) -> bool:
    """As the methods that a dataclass is given are."""
    return "__create_fn__" in method.__code__.co_qualname


def names_module(module: str, strict: bool) -> bool:
    """Whether the source must spell out the module of `from module import name`, which the hash
    leaves out. Stored records have hashes without these modules."""
    if strict:
        return module != "torch" and not module.startswith(("torch.nn.modules", "semattn"))
    return module.partition(".")[0] not in {*sys.stdlib_module_names, "semattn", "sklearn"}


@dataclass
class Definition(ast.NodeTransformer):
    """Defaults, attributes and bases were computed when the definition ran, perhaps from values
    that have changed since. With a `literal`, each is replaced by its present value."""

    strict: bool
    #: Gives an expression for a value, and adds the names that it uses to `seen`.
    literal: Callable[[str, Any, dict[str, Any]], str] | None
    #: The names that the definition may use, and the submodules that it needs.
    seen: dict[str, Any] = field(default_factory=dict)
    submodules: dict[str, Any] = field(default_factory=dict)
    _locals: set[str] = field(default_factory=set)

    def source(self, node: ast.AST) -> str:
        for each in ast.walk(node):
            if isinstance(each, ast.arg):
                self._locals.add(each.arg)
            elif isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
                self._locals.add(each.id)
        return ast.unparse(self.visit(node))

    def of_function(self, function: FunctionType, decorators: int) -> ast.FunctionDef:
        """`decorators` counts those of libraries. A wrapper of the user's is written apart."""
        found = running.candidates(function)
        node = next((n for n, text in found if running.is_compiled_from(function, n, text)), None)
        if not isinstance(node, ast.FunctionDef):
            raise _not_found(function, function)
        if len(node.decorator_list) < decorators:
            raise SemattnError(f"Put the decorator of {node.name} above its def, with an @.")
        if self.strict:
            del node.decorator_list[: len(node.decorator_list) - decorators]
        self._update_function(node, function)
        return node

    def _update_function(self, node: Any, function: FunctionType) -> None:
        running.check_fresh(function.__globals__)
        self.seen |= running.names_seen(function)
        given, defaults = node.args, function.__defaults__ or ()
        if len(given.defaults) != len(defaults):
            raise _not_found(function, function)
        each = zip(given.defaults, defaults, strict=True)
        given.defaults = [self._expression(f"a default of {node.name}", *pair) for pair in each]
        given.kw_defaults = [
            old
            and self._expression(argument.arg, old, (function.__kwdefaults__ or {})[argument.arg])
            for argument, old in zip(given.kwonlyargs, given.kw_defaults, strict=True)
        ]

    def of_class(self, kind: type) -> ast.ClassDef:
        """A class with no method has no code to match a text by. With a `literal`, it is written
        from its attributes."""
        self.seen |= (module := vars(sys.modules.get(kind.__module__, sys)))
        running.check_fresh(module)
        every = [each for member in running.members(kind).values() for each in _methods(member)]
        methods = [m for m in every if m.__qualname__ == f"{kind.__qualname__}.{m.__name__}"]
        methods = [method for method in methods if not _is_generated(method)]
        node = self._find_class(kind, methods) if methods else None
        is_special = is_dataclass(kind) or issubclass(kind, tuple | Enum)
        if not node and self.strict and (is_special or not self.literal):
            node = running.class_text(kind)
        if not node and self.strict and (is_special or not self.literal):
            raise unreadable(kind)
        node = node or ast.ClassDef(kind.__name__, [], [], [ast.Pass()], [], [])
        if self.literal and not (self.strict and issubclass(kind, tuple | Enum)):
            self._update_class(node, kind, methods)
        return node

    def _find_class(self, kind: type, methods: list[FunctionType]) -> ast.ClassDef:
        for node, text in running.candidates(methods[0]):
            if isinstance(node, ast.ClassDef) and node.name == kind.__name__:
                lines = [
                    next((n for n in ast.walk(node) if running.is_compiled_from(m, n, text)), None)
                    for m in methods
                ]
                if all(lines):
                    for line, method in zip(lines, methods, strict=True):
                        self._update_function(line, method)
                    return node
        raise _not_found(kind, methods[0])

    def _update_class(self, node: ast.ClassDef, kind: type, methods: list[FunctionType]) -> None:
        bases = vars(kind).get("__orig_bases__") or [b for b in kind.__bases__ if b is not object]
        written: list[Any] = [*node.bases, *[None] * len(bases)]
        node.bases = [self._expression(node.name, *b) for b in zip(written, bases, strict=False)]
        lines: dict[Any, Any] = {running.assigned_name(line): line for line in node.body}
        for name, member in running.members(kind).items():
            inner = _methods(member)
            is_wrapped = running.is_own_code(member) and member not in inner
            is_written = any(each in methods for each in inner) and not is_wrapped
            if name in lines:
                lines[name].value = self._expression(name, lines[name].value, member)
            elif not (is_written or any(map(_is_generated, inner))):
                value = ast.unparse(self._expression(name, None, member))
                node.body += ast.parse(f"{name} = {value}").body

    def _expression(self, owner: str, written: Any, value: Any) -> ast.expr:
        """The expression as it is written, if that plainly still gives the value. One that no
        literal can replace stays too, and the built object is then compared."""
        if not self.literal:
            return written
        if written is not None:
            with suppress(ValueError, TypeError):
                if repr(ast.literal_eval(written)) == repr(value):
                    return written
            first, *rest = ast.unparse(written).split(".")
            found = self.seen.get(first, self)
            for name in rest:
                found = running.attribute(found, name, self)
            if found is value and first != owner:
                return written
        try:
            return ast.parse(self.literal(owner, value, self.seen), mode="eval").body
        except SemattnError:
            if written is None or not self.strict:
                raise
            return written

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """An annotation may name what exists only for a type checker."""
        if self.literal and self.strict:
            node.returns = None
            for each in ast.walk(node.args):
                if isinstance(each, ast.arg):
                    each.annotation = None
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        """`helpers.act` becomes `helpers_act`, which is then written out like any other name."""
        self.generic_visit(node)
        first, *rest = ast.unparse(node).split(".")
        module = None if first in self._locals else self.seen.get(first)
        if not inspect.ismodule(module):
            return node
        if not running.is_own(vars(module)):
            name = ".".join([module.__name__, *rest])
            if self.strict and name in sys.modules and name not in _LOADED:
                self.submodules[f"_{name.replace('.', '_')}"] = sys.modules[name]
            return node
        if (
            rest != [node.attr]
            or not isinstance(node.ctx, ast.Load)
            or node.attr not in vars(module)
        ):
            return node  # The module itself is then wanted, which is refused.
        running.check_fresh(vars(module))
        name, value = f"{first}_{node.attr}", vars(module)[node.attr]
        while self.seen.setdefault(name, value) is not value:
            name += "_"
        return ast.Name(name, ast.Load())

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) in ("globals", "eval", "exec"):
            raise SemattnError(
                f"Your code calls {ast.unparse(node.func)}, so what it uses cannot be recorded. "
                "Look its functions up in a dict."
            )
        return self.generic_visit(node)

    def visit_Import(self, node: ast.Import) -> ast.AST:
        for each in node.names:
            _check_library(each.name, node)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.AST]:
        _check_library(module := "." * node.level + (node.module or ""), node)
        return [node, *[ast.Expr(ast.Constant(module))] * names_module(module, self.strict)]


def _check_library(module: str, line: ast.AST) -> None:
    """An import inside a function would read the user's file anew, whatever it then holds."""
    spec = None if module.startswith(".") else PathFinder.find_spec(module.partition(".")[0])
    about = spec and {"__file__": spec.origin, "__path__": spec.submodule_search_locations}
    if module.startswith(".") or (about and running.is_own(about)):
        raise SemattnError(
            f"Your code imports your own module in a function: {ast.unparse(line)}. "
            "Move that line to the top of the cell or the file."
        )


def _not_found(definition: Any, function: FunctionType) -> SemattnError:
    if running.has_file(function.__globals__) and function.__name__ != "<lambda>":
        return running.needs_reload(function.__globals__)
    return unreadable(definition)
