"""Which of a run's changed parameters reached the current cell, for the captions of its outputs."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from semattn.notebook import cells, kernel, skipping
from semattn.study.lab import Lab
from semattn.study.results import code_of

#: These changes leave a paper's model as it is.
_SAME_MODEL = {
    "seed",
    "limit",
    *map(code_of, ["statistics", "evaluation", "attribution", "topics"]),
}


@dataclass
class Changes:
    #: Each changed parameter, with its words in a caption.
    named: dict[str, str]
    lab: Lab
    namespace: dict[str, Any]
    skippable: set[str]

    def sentence(self, names: Collection[str]) -> str:
        every = self.named | self.lab.edits
        said = dict.fromkeys(words for name, words in every.items() if name in names)
        return f"Run with {', '.join(said)}." if said else ""

    def modify_the_model(self) -> bool:
        """Whether the current cell's models are no longer the papers'. A model with an edited part
        does not count, since it stands beside ours under a name of its own."""
        return bool(self.reached()[1] - _SAME_MODEL - self.lab.edits.keys())

    def reached(self) -> tuple[set[str], set[str]]:
        """All that reached it, and those of them that belong to a model. A parameter counts if
        a cell that this one depends on reads it, or asked the lab about a config that has it."""
        every = {*self.named, *self.lab.edits}
        unused = set() if self.lab.computed else {"device"}  # Records do not depend on it.
        if not (every and (run := kernel.history())):
            return every - unused, set().union(*self.lab.reached.values())
        places = skipping.needed(run, [len(run) - 1], self.skippable)
        read = {name for place in places for name in cells.flow(run[place])[0]}
        values = [self.namespace.get(name) for name in cells.flow(run[-1])[0]]
        # A cell may use only part of a grid, so the lab's own list answers for those.
        fields = self.lab.changed_in([value for value in values if not isinstance(value, dict)])
        fields = fields.union(*(self.lab.reached.get(place, ()) for place in places))
        return (read | fields | {"device", "rerun"}) & every - unused, fields
