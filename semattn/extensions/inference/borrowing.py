"""Running a user's own model, from any number of threads, and leaving it as it was."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

#: transformers adds such hooks when it is first asked for hidden states, and sets this flag.
_HOOK, _FLAG = "output_capturing_hook", "_output_capturing_hooks_installed"
_LOCK = threading.Lock()


@dataclass
class _Loan:
    #: The modules that were in training mode.
    training: list[Any]
    had_hooks: bool
    users: int = 0


_LOANS: dict[int, _Loan] = {}


@contextmanager
def borrowed(model: Any) -> Iterator[None]:
    """The model is in evaluation mode until the last thread has left this block."""
    with _LOCK:
        if id(model) not in _LOANS:
            modules = list(model.modules())
            had_hooks = any(vars(module).get(_FLAG) for module in modules)
            _LOANS[id(model)] = _Loan([each for each in modules if each.training], had_hooks)
            if _LOANS[id(model)].training:
                model.eval()
        (loan := _LOANS[id(model)]).users += 1
    try:
        yield
    finally:
        with _LOCK:
            loan.users -= 1
            if not loan.users:
                _give_back(model, _LOANS.pop(id(model)))


def _give_back(model: Any, loan: _Loan) -> None:
    for module in loan.training:
        module.training = True
    for module in [] if loan.had_hooks else model.modules():
        vars(module).pop(_FLAG, None)
        for key, hook in list(module._forward_hooks.items()):
            if getattr(hook, "__name__", "") == _HOOK:
                del module._forward_hooks[key]
