"""Which of the package's code computes numbers, and whether it has changed.

`source_hashes.json` has the hash of each file that the committed records come from. While a group
of files differs from that, its hash joins the key of whatever depends on it. So an edit never meets
an old result, and reverting the edit brings the old results back.
"""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from semattn.errors import SemattnError, check_choice
from semattn.files import PACKAGE, write_text

FILE = PACKAGE / "source_hashes.json"
#: Each group's folders and files. A file belongs to the first group that has it.
GROUPS = {
    "data": "text study/datasets.py",
    "models": "models training study/recorded_runs.py",
    "statistics": "bootstrap.py study/intervals.py",
    "evaluation": "inference study/experiments study/translations.py extensions/study/datasets "
    "extensions/study/experiments",
    "attribution": "extensions/explaining extensions/inference extensions/encoders/joint.py "
    "extensions/encoders/clustering.py extensions/encoders/explainer.py "
    "extensions/encoders/bert_graph.py",
    "encoders": "extensions/encoders",
    "files": "extensions/inputs",
    "topics": "extensions/exploration/discovery extensions/exploration/answers.py "
    "extensions/exploration/codebook.py extensions/exploration/contents.py "
    "extensions/exploration/search.py",
}
#: These files of those folders compute no numbers. A config's fields are in every key, and so are
#: the hashes of the corpora.
NO_NUMBERS = [
    "models/config.py",
    "text/arrays.py",
    "text/download.py",
    "text/conda_forge.py",
    "text/sources.tsv",
    "extensions/encoders/hub.py",
    "extensions/inference/export.py",
    "extensions/inference/attention_pooling.py",
    "extensions/explaining/alignment.py",
    "extensions/explaining/drawing.py",
    "extensions/explaining/shading.py",
]
#: These fields of a syntax tree never change what the code computes.
_IGNORED = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx", "simple"}


#: What these are given is for a reader, as is the value of a variable named `remedy`.
_SPEAKERS = "Error", "Unavailable", "Diverged", "warn", "announce"


def _meaning(node: Any) -> Any:
    """A syntax tree as nested lists. Empty fields are left out, since each Python adds some."""
    match node:
        case list():
            return [_meaning(item) for item in node if not _is_docstring(item)]
        case ast.Constant():
            return ascii(node.value)
        case ast.Call(ast.Name(name)) if name.endswith(_SPEAKERS):
            return name
        case ast.Call(ast.Name("progress"), [items, *_]):
            return _meaning(items)
        case ast.Assign([ast.Name("remedy")]):
            return "remedy"
        case ast.AST():
            fields = [(n, _meaning(v)) for n, v in ast.iter_fields(node) if n not in _IGNORED]
            return [type(node).__name__, *sorted(f for f in fields if f[1] not in (None, []))]
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def code_hash(source: str | bytes) -> str:
    """Comments, docstrings, annotations, layout and messages count for nothing. Unlike
    `custom.digest`, which stored keys hold, it is the same in every version of Python."""
    return hashlib.sha256(ascii(_meaning(ast.parse(source))).encode()).hexdigest()[:16]


def _files(place: Path) -> Iterator[Path]:
    """The modules and tables under a folder. An editor's copies have names that no module can."""
    if place.is_dir():
        for path in sorted(place.iterdir()):
            yield from _files(path) if path.stem.isidentifier() else ()
    elif place.suffix in (".py", ".tsv") and place.is_file():
        yield place


def _read_all() -> dict[str, dict[str, bytes]]:
    found: dict[str, dict[str, bytes]] = {group: {} for group in GROUPS}
    taken = set(NO_NUMBERS)
    for group, places in GROUPS.items():
        for path in (path for place in places.split() for path in _files(PACKAGE / place)):
            if (name := path.relative_to(PACKAGE).as_posix()) not in taken:
                found[group][name] = path.read_bytes()
                taken.add(name)
    return found


#: The files as they were when this process began to use them.
_LOADED = _read_all()
_CONFIGS = (PACKAGE / "models" / "config.py").read_bytes()


@cache
def _file_hash(name: str, content: bytes) -> str:
    try:
        return code_hash(content if name.endswith(".py") else repr([content.splitlines()]))
    except (SyntaxError, ValueError):  # Its import will say where.
        return "unreadable"


def _hashes(files: dict[str, bytes]) -> dict[str, str]:
    return {name: _file_hash(name, content) for name, content in files.items()}


@cache
def _change(group: str) -> str | None:
    """A new file counts once a committed one differs, since until then nothing imports it.
    The extensions' files may be absent as a whole."""
    check_choice("group of source", group, _LOADED)
    now, committed = _hashes(_LOADED[group]), json.loads(FILE.read_bytes()).get(group, {"": ""})
    expected = (name for name in committed if (PACKAGE / name.partition("/")[0]).exists())
    if all(now.get(name) == committed[name] for name in expected):
        return None
    return hashlib.sha256(json.dumps(now).encode()).hexdigest()[:16]


def changed(groups: Iterable[str] = tuple(GROUPS)) -> dict[str, str]:
    """Those of the groups that differ from the committed source, with their hashes now."""
    return {group: now for group in sorted(groups) if (now := _change(group))}


def _config_hashes() -> dict[str, str]:
    classes = (node for node in ast.parse(_CONFIGS).body if isinstance(node, ast.ClassDef))
    return {node.name: code_hash(ast.unparse(node)) for node in classes}


@cache
def edited_configs() -> set[str]:
    """The classes of `models/config.py` that differ from the committed ones. Such an edit retires
    no record, but their presets may no longer be the papers'."""
    committed = json.loads(FILE.read_bytes()).get("configs", {})
    return {name for name, now in _config_hashes().items() if committed.get(name) != now}


def check_loaded(groups: Iterable[str]) -> None:
    """Python goes on running the code that it has imported, whatever the files say since."""
    listed = json.loads(FILE.read_bytes())
    for group in groups:
        loaded = _LOADED[group]
        if not _change(group):
            loaded = {name: loaded[name] for name in loaded if name in listed.get(group, loaded)}
        now = {name: path.read_bytes() for name in loaded if (path := PACKAGE / name).exists()}
        if now != loaded and _hashes(now) != _hashes(loaded):
            raise SemattnError(
                f"The package's code for {group} was edited after this Python started. "
                "Restart the kernel, or the program, so that the edit is what runs."
            )


def write() -> None:
    """Declare that the committed records come from this source. Only `semattn verify` may."""
    check_loaded(GROUPS)
    hashes = {group: _hashes(files) for group, files in _LOADED.items()}
    write_text(FILE, json.dumps(hashes | {"configs": _config_hashes()}, indent=1) + "\n")
