"""Whether an object that was built from source is in the same state as the user's own."""

from collections.abc import Iterable, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

from semattn.custom import running


def is_same(running_object: Any, built: Any, as_typed: bool) -> bool:
    """Compares all that a `def` or a `class` computed when it ran: defaults, attributes, closures,
    and what decorators have done. Source that is `as_typed` may name a function or a base class
    that has since been defined again, so its instructions are compared too."""
    return _Comparison(as_typed).same(running_object, built)


class _Comparison:
    def __init__(self, as_typed: bool) -> None:
        self.as_typed = as_typed
        #: The pairs that are taken to be the same. Holding them keeps their ids in use.
        self.met: dict[tuple[int, int], tuple[Any, Any]] = {}

    def all_same(self, firsts: Iterable[Any], seconds: Iterable[Any]) -> bool:
        firsts, seconds = list(firsts), list(seconds)
        return len(firsts) == len(seconds) and all(map(self.same, firsts, seconds))

    def same(self, a: Any, b: Any) -> bool:
        if a is b or (id(a), id(b)) in self.met:
            return True
        self.met[id(a), id(b)] = a, b
        if isinstance(a, type) and isinstance(b, type):
            return self._classes(a, b)
        if not self.same(type(a), type(b)):
            return False
        if isinstance(a, FunctionType):
            return self._functions(a, b)
        for part in "__func__", "__self__", "fget", "fset", "func", "args", "keywords":
            if not self.same(running.attribute(a, part), running.attribute(b, part)):
                return False
        if isinstance(a, MethodType | staticmethod | classmethod | property):
            return True
        return self._contents(a, b) and self.same(
            *(running.attribute(x, "__dict__") for x in (a, b))
        )

    def _contents(self, a: Any, b: Any) -> bool:
        if isinstance(a, Mapping):
            return self.all_same(a, b) and self.all_same(a.values(), b.values())
        if isinstance(a, list | tuple):
            return self.all_same(a, b)
        if isinstance(a, set | frozenset):
            return self.all_same(sorted(a, key=repr), sorted(b, key=repr))
        if callable(running.attribute(a, "tolist")):  # An array or a tensor.
            states = [(x.tolist(), x.dtype, running.attribute(x, "requires_grad")) for x in (a, b)]
            return repr(states[0]) == repr(states[1])
        return running.attribute(a, "__dict__") is not None or repr(a) == repr(b)

    def _classes(self, a: type, b: type) -> bool:
        if not (running.is_own_code(a) and a.__name__ == b.__name__):
            return False
        first, second = running.members(a), running.members(b)
        return (
            self.all_same(a.__bases__, b.__bases__)
            and first.keys() == second.keys()
            and all(self.same(first[name], second[name]) for name in first)
        )

    def _functions(self, a: FunctionType, b: FunctionType) -> bool:
        if self.as_typed and running.instructions(a.__code__) != running.instructions(b.__code__):
            return False
        states = [
            (f.__code__.co_name, f.__defaults__, f.__kwdefaults__, running.own_attributes(f))
            for f in (a, b)
        ]
        used = running.names_used(a) if running.is_own_code(a) else set(a.__code__.co_freevars)
        return self.same(*states) and self._names(
            running.names_seen(a), running.names_seen(b), used
        )

    def _names(
        self, first: Mapping[str, Any], second: Mapping[str, Any], used: set[str], prefix: str = ""
    ) -> bool:
        """What a function takes from a module of the user's is named `module_name` when built."""
        for name in used & first.keys():
            if isinstance(value := first[name], ModuleType) and running.is_own(vars(value)):
                agrees = self._names(vars(value), second, used - {name}, f"{prefix}{name}_")
            else:
                agrees = prefix + name not in second or self.same(value, second[prefix + name])
            if not agrees:
                return False
        return True
