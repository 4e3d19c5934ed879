"""What every notebook begins with: checked parameters, a lab, and a place for its figures."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semattn import source_hashes
from semattn.errors import SemattnError, check_choice
from semattn.estimates import Estimate
from semattn.files import STUDY, check_writable
from semattn.models.config import Config
from semattn.notebook import cells, kernel, parameters, provenance, skipping
from semattn.notebook.changes import Changes
from semattn.notebook.publisher import Publisher
from semattn.progress import progress
from semattn.show import style
from semattn.show.outputs import say, source
from semattn.study.lab import Lab
from semattn.study.ledger import Claim
from semattn.study.records import step
from semattn.study.results import LOGS, code_of

__all__ = ["Claim", "Estimate", "begin", "progress", "say", "source", "step"]

_OF_THE_LAB = "device", "rerun", "jobs", "scheduler", "trust_code"
#: These fields go to every kind of model in a notebook, as do those that it declares.
_SHARED = "epochs", "limit", "seed", "data", "lowest", "highest"


def begin(name: str, namespace: dict[str, Any], *kinds: type[Config]) -> tuple[Lab, Publisher]:
    """Check the parameters in a notebook's `globals()`, and put each in its proper type.

    Every field of the `kinds` of config is a parameter too, which `lab.adjust` applies. A field
    that several kinds have belongs to the first.
    """
    warnings.filterwarnings("ignore", "IProgress not found")  # Plain progress bars will do.
    bundled, owners = parameters.NOTEBOOKS / f"{name}.ipynb", parameters.owners(kinds)
    own_file = kernel.source(namespace.get("PAPERMILL_INPUT_PATH"))
    file = own_file or (bundled if kernel.holds_current_cell(bundled) else None)
    declared, injected = kernel.parameters(cells.read(file, "parameters") if file else None)
    injected -= {"PAPERMILL_INPUT_PATH", "PAPERMILL_OUTPUT_PATH"}
    ours = parameters.defaults(bundled) if bundled.is_file() else {}
    added = {key for key in {*declared, *injected} if key in owners and key not in ours}
    defaults = {k: v for k, v in (declared | ours).items() if k in namespace and k not in added}
    defaults |= {key: v for key, v in parameters.UNIVERSAL.items() if key not in defaults}
    free = cells.inputs(cells.read(file)) if file and injected else set()
    for key in sorted(injected - added - free - {*defaults}):
        check_choice("parameter", key, {*defaults, *owners})

    given = {*declared, *injected, *ours} & {*namespace} if kernel.history() else {*namespace}
    values = {
        key: parameters.convert(key, namespace[key], default) if key in given else default
        for key, default in defaults.items()
    }
    changed = {key: v for key, v in values.items() if defaults[key] not in (v, ...)}
    changed |= {key: namespace[key] for key in sorted(injected & free - added - {*defaults})}
    for key in sorted(added):
        if namespace[key] is not None or key in injected:
            values[key] = changed[key] = parameters.convert_field(key, namespace[key], owners[key])
    namespace.update({key: value for key, value in values.items() if key in given})

    out = Path(values["out"]).expanduser().resolve()
    for key in (key for key in changed if key not in parameters.PLACES and out == STUDY):
        raise SemattnError(
            f"With {key} = {changed[key]}, this run would overwrite the committed results in "
            f"{out}. Choose another output folder."
        )
    edited = source_hashes.changed()
    if edited and out == STUDY:
        raise SemattnError(
            f"The package's code for {' and '.join(edited)} has changed, so this run would "
            "overwrite the committed results. Choose another output folder. If the edit changes "
            "no number, run semattn verify --write-hashes first."
        )
    check_writable(out)
    if values.get("device", "auto") not in ("auto", "cpu"):
        from semattn.models.devices import choose

        choose(values["device"])
    style.use(values["width"], values["font"], values["font_size"])
    only = {*(values["only"] or "").replace(",", " ").split()}
    skipping.skip(skipping.unneeded(only, file, bool(own_file)) if only else set())

    options = {key: values[key] for key in _OF_THE_LAB if key in values}
    lab = Lab(out / "data" / "results", log=out / LOGS / f"{name}.json", **options)
    lab.limited, lab.position = changed.get("limit") is not None, kernel.position
    named = _apply(lab, changed, kinds, shared={*_SHARED, *ours})
    named |= {code_of(group): code_of(group) for group in edited}
    changes = Changes(named, lab, namespace, skipping.tagged(file))
    if kernel.history():
        provenance.show_at_top(changes)
    if not only:
        provenance.announce_cost(name, lab)
    return lab, Publisher(out, name, changes.sentence(named), lab, changes, only)


def _apply(
    lab: Lab, changed: dict[str, Any], kinds: Sequence[type[Config]], shared: set[str]
) -> dict[str, str]:
    """Hand the changed fields to the lab, and return each change in a caption's words."""
    named = {}
    for key, value in changed.items():
        having = [kind for kind in kinds if key in parameters.owners([kind])]
        for kind in having if key in shared else having[:1]:
            lab.changes.setdefault(kind, {})[key] = parameters.absolute(value)
        owner = f"{having[0].__name__}'s " if having[1:] and key not in shared else ""
        if key not in (*parameters.PLACES, *parameters.UNIVERSAL):
            named[key] = f"{owner}{key} = {getattr(value, '__name__', value)}"
    return named
