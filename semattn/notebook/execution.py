"""Executing notebooks through papermill, into files that change only when a result does."""

import builtins
import json
import logging
import os
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from semattn import cores, optional
from semattn.errors import SemattnError, check_choice
from semattn.files import STUDY, check_writable, write_text
from semattn.models.config import kinds_by_name
from semattn.notebook import cells, parameters, provenance, resuming
from semattn.progress import announce, warn
from semattn.study import ledger
from semattn.study.store import spread


def taken(path: Path, given: dict[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """Those of the given parameters that a notebook takes, and all the names that it would."""
    code, kinds = cells.read(path), kinds_by_name()
    owners = parameters.owners([kinds[n] for n in cells.given_to_begin(code) if n in kinds])
    own = parameters.UNIVERSAL | parameters.defaults(path)
    free = cells.inputs(code) - {*dir(builtins)}
    found = {name: value for name, value in given.items() if name in free}
    found |= {
        k: parameters.convert_field(k, v, owners[k])
        for k, v in given.items()
        if k in owners and k not in own
    }
    found |= {k: parameters.convert(k, v, own[k]) for k, v in given.items() if k in own}
    return found, {*own, *owners}


def plan(names: Sequence[str], given: dict[str, Any]) -> dict[Path, dict[str, Any]]:
    """Each notebook to run, with the given parameters that it takes. Nothing is run yet."""
    paths = paths_of(names)
    each = dict.fromkeys(paths, given)
    if wanted := set(given.get("only", "").replace(",", " ").split()):
        made = {
            path: {n for cell in cells.read(path) for n in cells.outputs(cell)} for path in paths
        }
        for name in sorted(wanted - (every := set().union(*made.values()))):
            check_choice("output", name, every)
        each = {
            p: given | {"only": ",".join(sorted(wanted & made[p]))}
            for p in paths
            if wanted & made[p]
        }
    each_takes = {path: taken(path, values) for path, values in each.items()}
    for name in sorted(
        given.keys() - {name for values, _ in each_takes.values() for name in values}
    ):
        known = {name for _, names in each_takes.values() for name in names}
        check_choice("parameter", name, known - {name})
    return {path: values for path, (values, _) in each_takes.items()}


def paths_of(names: Sequence[str]) -> list[Path]:
    """With no names, all of our notebooks that can run here."""
    paths = [parameters.notebook_path(name) for name in names]
    for path in paths:
        if path.parent == parameters.NOTEBOOKS and path.stem in optional.NOTEBOOKS:
            optional.require(f"The notebook {path.stem}")
    ours = sorted(parameters.NOTEBOOKS.glob("[0-9]*.ipynb"), key=_overview_last)
    return paths or [p for p in ours if optional.is_installed() or p.stem not in optional.NOTEBOOKS]


def report_left_out(what: str = f"the notebooks {', '.join(optional.NOTEBOOKS)}") -> None:
    if not optional.is_installed():
        warn(f"Left out: {what}. Those need the extensions. Install them with: {optional.INSTALL}")


def _overview_last(path: Path) -> tuple[bool, str]:
    return path.name.startswith("00"), path.name


def run(names: Sequence[str], given: dict[str, Any], out: Path, started: float = 0) -> None:
    """A rerun reuses whatever is newer than `started`, which is now by default."""
    out, notebooks = out.resolve(), plan(names, given)
    check_writable(out)
    copies = [path for path in notebooks if path.parent != parameters.NOTEBOOKS]
    if copies and out == STUDY:
        raise SemattnError(
            f"{copies[0]} would overwrite the committed results. Choose another output folder."
        )
    if len({path.name for path in notebooks}) < len(notebooks):
        raise SemattnError("Two notebooks have one name. Give each its own output folder.")
    resuming.mark(out, [p.stem for p, values in notebooks.items() if values.get("rerun")], started)
    *tasks, last = (
        partial(_execute_into, out, path, values, f"[{number}/{len(notebooks)}]")
        for number, (path, values) in enumerate(notebooks.items(), 1)
    )
    # As committed, the notebooks train nothing, and only the overview reads the others' results.
    jobs = 1 if names or given else min(4, cores.available())
    list(spread(tasks, jobs, None))
    last()
    if not names:
        report_left_out()
    if out == STUDY and (readme := STUDY / "README.md").is_file():
        text = readme.read_text(encoding="utf-8")
        write_text(readme, ledger.with_headline(text, ledger.read(out)))


def _execute_into(out: Path, path: Path, values: dict[str, Any], label: str) -> None:
    print(f"{label} {path.stem}", file=sys.stderr, flush=True)
    write_text(out / "notebooks" / path.name, execute(path, values, out))
    resuming.marker(out, path.stem).unlink(missing_ok=True)


def execute(path: Path, values: dict[str, Any], out: Path) -> str:
    """The executed notebook's text."""
    import nbformat
    import papermill
    from traitlets.config import Config

    logging.getLogger("papermill").setLevel(logging.ERROR)  # It would warn of each model's field.
    with _own_kernel(path) as kernel:
        try:
            executed = papermill.execute_notebook(
                nbformat.read(path, as_version=4),  # papermill reads braces in a path as fields.
                None,
                values | {"out": str(out)},
                kernel_name=kernel,
                language="python",
                progress_bar=False,
                stderr_file=sys.stderr,
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
                config=Config(KernelManager=_own_sockets()),
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in ("SemattnError", "Unavailable"):
                raise SemattnError(f"{path.stem}: {error.evalue}") from None
            if path.parent != parameters.NOTEBOOKS:
                raise SemattnError(
                    f"{path}, cell {error.exec_count}: {error.ename}: {error.evalue}"
                ) from None
            raise
    for output in (output for cell in executed.cells for output in cell.get("outputs", ())):
        if output.get("metadata") == provenance.MARK:
            announce(f"{path.stem}: {output.data['text/plain']}")
    tidy(executed, keep_injected=out != STUDY)
    executed.metadata = nbformat.read(path, as_version=4).metadata
    return f"{nbformat.writes(executed)}\n"


def tidy(notebook: Any, keep_injected: bool) -> None:
    """Drop what differs from run to run: times, progress bars, and the injected cell."""
    notebook.cells = [
        cell
        for cell in notebook.cells
        if keep_injected or "injected-parameters" not in cell.metadata.get("tags", [])
    ]
    for cell in notebook.cells:
        cell.metadata = {k: v for k in ("jupyter", "tags") if (v := cell.metadata.get(k))}
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), 1):
        cell.execution_count = count
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count


@contextmanager
def _own_kernel(notebook: Path) -> Iterator[str]:
    """A kernel of this very Python, whatever else the user has installed as `python3`."""
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec: dict[str, Any] = {"argv": command, "display_name": "semattn", "language": "python"}
    spec["env"] = {"SEMATTN_NOTEBOOK": str(notebook).replace("$", "$$")}
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, JUPYTER_PATH=folder):
        write_text(Path(folder, "kernels", "semattn", "kernel.json"), json.dumps(spec))
        yield "semattn"


def _own_sockets() -> dict[str, str]:
    """Socket names for one kernel, where the system has abstract Unix sockets.

    Jupyter picks free TCP ports before the kernel binds them. Two kernels that start together can
    get the same port, and one then dies. An abstract name, marked by `@`, needs no file, so a long
    temporary path cannot exceed the limit on a socket's name.
    """
    return {"transport": "ipc", "ip": f"@semattn-{uuid.uuid4()}"} if sys.platform == "linux" else {}
