"""The definitions on a notebook's page, without running the notebook."""

import ast
import linecache
import uuid
from types import SimpleNamespace

from semattn.notebook import cells, parameters


def page(notebook, old="", new=""):
    """Its imports, functions and classes, after a reader has replaced `old` with `new`."""
    code = "\n".join(cells.read(parameters.notebook_path(notebook)))
    assert old in code
    kinds = ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef
    kept = [node for node in ast.parse(code.replace(old, new)).body if isinstance(node, kinds)]
    text, name = "\n".join(map(ast.unparse, kept)), f"<cell {uuid.uuid4()}>"
    linecache.cache[name] = (
        len(text),
        None,
        text.splitlines(keepends=True),
        name,
    )
    exec(compile(text, name, "exec"), namespace := {"__name__": "__main__"})
    return SimpleNamespace(**namespace)


def la_parts(page):
    classes = {"encoder": page.TreeCell, "attention": page.SelfAttention, "squash": page.Squash}
    return classes | {"head": page.Head, "loss": page.kl_loss, "hop_penalty": page.hop_penalty}


def zhuang_parts(page):
    return {"encoder": page.Encoder, "attention": page.Attention, "head": page.Head}
