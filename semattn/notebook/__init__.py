"""What every notebook begins with: checked parameters, a lab, and a place for its figures."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semattn import source_hashes
from semattn.errors import SemattnError
from semattn.estimates import Estimate
from semattn.files import STUDY, check_writable
from semattn.models.config import Config
from semattn.notebook import kernel, parameters, provenance, resuming, skipping
from semattn.notebook.lab import SAME_MODEL, NotebookLab
from semattn.notebook.publisher import Publisher
from semattn.notebook.variants import beside
from semattn.progress import progress
from semattn.show import style
from semattn.show.outputs import say, source
from semattn.study.ledger import Claim
from semattn.study.records import step
from semattn.study.results import code_of, package_edits

__all__ = ["Claim", "Estimate", "begin", "beside", "progress", "say", "source", "step"]

_OF_THE_LAB = "device", "rerun", "jobs", "scheduler", "trust_code"
#: These fields go to every kind of model in a notebook, as do those that it declares.
_SHARED = "epochs", "limit", "seed", "data", "lowest", "highest"


def begin(
    name: str, namespace: dict[str, Any], *kinds: type[Config]
) -> tuple[NotebookLab, Publisher]:
    """Check the parameters in a notebook's `globals()`, and put each in its proper type.

    Every field of the `kinds` of config is a parameter too, which `lab.adjust` applies. A field
    that several kinds have belongs to the first.
    """
    warnings.filterwarnings("ignore", "IProgress not found")  # Plain progress bars will do.
    # pandas 2 warns that grouping by categories will change, which changes none of our tables.
    warnings.filterwarnings("ignore", "The default (value )?of observed=False", FutureWarning)
    bundled = parameters.NOTEBOOKS / f"{name}.ipynb"
    own_file = kernel.source(namespace.get("PAPERMILL_INPUT_PATH"))
    file = own_file or (bundled if kernel.holds_current_cell(bundled) else None)
    ours = parameters.defaults(bundled) if bundled.is_file() else {}
    values, changed = parameters.resolve(namespace, file, ours, kinds)

    out = Path(values["out"]).expanduser().resolve()
    if out == STUDY:
        _check_unchanged(changed)
    check_writable(out)
    if values.get("device", "auto") not in ("auto", "cpu"):
        from semattn.models.devices import choose

        choose(values["device"])
    style.use(values["width"], values["font"], values["font_size"])
    only = {*(values["only"] or "").replace(",", " ").split()}
    skipping.skip(skipping.unneeded(only, file, bool(own_file)) if only else set())

    options = {key: values[key] for key in _OF_THE_LAB if key in values}
    options |= {"notebook": name, "out": out, "namespace": namespace}
    lab = NotebookLab(out / "data" / "results", **options)
    _apply(lab, changed, kinds, shared={*_SHARED, *ours})
    resuming.follow(lab, out, (own_file or bundled).stem, own_file)
    if kernel.history():
        provenance.show_at_top(lab)
    if not only:
        provenance.announce_cost(lab, {n: (ours[n], v) for n, v in changed.items() if n in ours})
    return lab, Publisher(out, name, lab=lab, only=only)


def _check_unchanged(changed: dict[str, Any]) -> None:
    """Only the published study may write into the checkout."""
    for key in (key for key in changed if key not in parameters.PLACES):
        raise SemattnError(
            f"With {key} = {changed[key]}, this run would overwrite the committed results in "
            f"{STUDY}. Choose another output folder."
        )
    if edited := [*source_hashes.changed(), *sorted(source_hashes.edited_configs())]:
        raise SemattnError(
            f"The package's code for {' and '.join(edited)} has changed, so this run would "
            "overwrite the committed results. Choose another output folder. If the edit changes "
            "no number, run semattn verify --write-hashes first."
        )


def _apply(
    lab: NotebookLab, changed: dict[str, Any], kinds: Sequence[type[Config]], shared: set[str]
) -> None:
    """Hand the lab the changed fields, and the words for every change."""
    for key, value in changed.items():
        having = [kind for kind in kinds if key in parameters.owners([kind])]
        for kind in having if key in shared else having[:1]:
            lab.changes.setdefault(kind, {})[key] = parameters.absolute(value)
        owner = f"{having[0].__name__}'s " if having[1:] and key not in shared else ""
        if key not in (*parameters.PLACES, *parameters.UNIVERSAL):
            lab.named[key] = f"{owner}{key} = {getattr(value, '__name__', value)}"
    to_models = [words for kind in kinds for words in package_edits(kind)]
    lab.named |= {words: words for words in (*to_models, *map(code_of, source_hashes.changed()))}
    lab.is_modified = bool(
        to_models or {n for own in lab.changes.values() for n in own} - SAME_MODEL
    )
    lab.limited = changed.get("limit") is not None
