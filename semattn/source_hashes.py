"""Which of the package's code computes numbers, and whether it has changed.

`source_hashes.json` has each group's hash for the code that the committed records come from. While
a group differs from that, its hash joins the key of whatever depends on it. So an edit never meets
an old result, and reverting the edit brings the old results back.
"""

import ast
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from semattn.errors import SemattnError, check_choice
from semattn.files import PACKAGE, write_text

FILE = PACKAGE / "source_hashes.json"
#: A file belongs to the first group that has a pattern for it. The group "" computes no numbers.
#: A config's fields are in every key, so `models/config.py` needs no hash.
GROUPS = {
    "": (
        "models/config.py text/arrays.py text/download.py text/conda_forge.py encoders/hub.py "
        "inference/export.py inference/attention_pooling.py"
    ),
    "statistics": "bootstrap.py study/intervals.py",
    "evaluation": (
        "inference/*.py study/experiments/*.py study/datasets/[!_]* text/summaries.py "
        "text/joint.py encoders/clustering.py encoders/explainer.py encoders/word_states.py "
        "encoders/bert_graph.py encoders/library.py encoders/own_pooling.py"
    ),
    "data": "text/**/*.py study/datasets/__init__.py inputs/vector_files.py",
    "files": "inputs/**/*.py",
    "encoders": "encoders/*.py training/finetuning_texts.py",
    "models": "models/*.py training/*.py study/recorded_runs.py",
    "attribution": "attribution/**/*.py",
    "topics": (
        "exploration/discovery/*.py exploration/answers.py exploration/codebook.py "
        "exploration/contents.py exploration/search.py"
    ),
}
#: These fields of a syntax tree never change what the code computes.
_IGNORED = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx", "simple"}


def _meaning(node: Any) -> Any:
    """A syntax tree as nested lists. Empty fields are left out, since each Python adds some."""
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = [(name, _meaning(v)) for name, v in ast.iter_fields(node) if name not in _IGNORED]
    return [type(node).__name__, *sorted(each for each in fields if each[1] not in (None, []))]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def code_hash(source: str | bytes) -> str:
    """Comments, docstrings, annotations and layout count for nothing. Unlike `custom.digest`,
    which stored keys hold, it is the same in every version of Python."""
    return hashlib.sha256(ascii(_meaning(ast.parse(source))).encode()).hexdigest()[:16]


def _read_all() -> dict[str, dict[Path, bytes]]:
    found: dict[str, dict[Path, bytes]] = {group: {} for group in GROUPS}
    for group, patterns in GROUPS.items():
        for path in sorted(path for each in patterns.split() for path in PACKAGE.glob(each)):
            if path.is_file() and not any(path in files for files in found.values()):
                found[group][path] = path.read_bytes()
    del found[""]
    return found


#: The files as they were when this process began to use them.
_LOADED = _read_all()


@cache
def _file_hash(suffix: str, content: bytes) -> str:
    try:
        return code_hash(content if suffix == ".py" else repr([content.decode().splitlines()]))
    except SyntaxError:  # Its import will say where.
        return "unreadable"


def _hash(files: dict[Path, bytes]) -> str:
    each = [_file_hash(path.suffix, content) for path, content in files.items()]
    return hashlib.sha256(" ".join(sorted(each)).encode()).hexdigest()[:16]


@cache
def _change(group: str) -> str | None:
    check_choice("group of source", group, _LOADED)
    now = _hash(_LOADED[group])
    return None if now == json.loads(FILE.read_bytes()).get(group) else now


def changed(groups: Iterable[str] = tuple(_LOADED)) -> dict[str, str]:
    """Those of the groups that differ from the committed source, with their hashes now."""
    return {group: now for group in sorted(groups) if (now := _change(group))}


def check_loaded(groups: Iterable[str]) -> None:
    """Python goes on running the code that it has imported, whatever the files say since."""
    for group in groups:
        now = {path: path.read_bytes() for path in _LOADED[group] if path.exists()}
        if now != _LOADED[group] and _hash(now) != _hash(_LOADED[group]):
            raise SemattnError(
                f"The package's code for {group} was edited after this Python started. "
                "Restart the kernel, or the program, so that the edit is what runs."
            )


def write() -> None:
    """Declare that the committed records come from this source. Only `semattn verify` may."""
    check_loaded(_LOADED)
    hashes = {group: _hash(files) for group, files in _LOADED.items()}
    write_text(FILE, json.dumps(hashes, indent=1) + "\n")
