"""The command line. Heavy imports wait for a command, so that `--help` answers at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import semattn
from semattn import optional
from semattn.characters import has_colour
from semattn.errors import SemattnError


def _run(args: argparse.Namespace) -> None:
    from semattn.notebook.sweeps import run

    device = [("device", args.device)] if args.device != "auto" else []
    run(args.notebooks, device + args.parameters, args.out)


def _compare(args: argparse.Namespace) -> None:
    from semattn.inference.model import comparison_text

    found = semattn.load(args.model, args.device).compare(args.left, args.right)
    print(comparison_text(found, has_colour()))


def _verify(args: argparse.Namespace) -> None:
    from semattn.notebook.verify import verify

    verify(args.checked, args.device, args.out, args.write_hashes, args.jobs)


def _check(args: argparse.Namespace) -> None:
    from semattn.study.device_check import check

    agreed = []
    for agrees, line in check(args.device):
        agreed.append(agrees)
        print(line, flush=True)
    if not all(agreed):
        raise SemattnError(f"{args.device} does not give the CPU's numbers for every model.")


def _of_the_extensions(args: argparse.Namespace) -> None:
    getattr(optional.extension("commands", f"semattn {args.name}"), args.name)(args)


_COMMANDS = {"run": _run, "compare": _compare, "verify": _verify, "check": _check}
#: Each argument, once, with what `add_argument` takes. A colon sets apart two of one name.
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "notebooks": {
        "nargs": "*",
        "metavar": "NOTEBOOK",
        "help": "a file, or the number or name of one of ours (default: all of ours)",
    },
    "checked": {
        "nargs": "*",
        "metavar": "NOTEBOOK",
        "help": 'a notebook to retrain in full, "all", or "configs" for one seed of each of the '
        "study's configs (default: a sample)",
    },
    "--jobs": {
        "type": int,
        "metavar": "N",
        "help": "runs to train at once (default: one for each core, or 1 on a GPU)",
    },
    "--write-hashes": {
        "action": "store_true",
        "help": "if the sample agrees, declare that the committed records come from this source",
    },
    "left": {"metavar": "LEFT"},
    "right": {"metavar": "RIGHT"},
    "query": {"metavar": "QUERY"},
    "passage": {"metavar": "PASSAGE"},
    "other": {"nargs": "?", "metavar": "OTHER", "help": "a second passage, to contrast with it"},
    "folder": {"type": Path, "metavar": "DIR", "help": "the folder that explore wrote"},
    "file": {"type": Path, "metavar": "FILE", "help": "a table, JSON, or a text to a line"},
    "-p": {
        "dest": "parameters",
        "nargs": 2,
        "action": "append",
        "default": [],
        "metavar": ("NAME", "VALUE"),
        "help": "set a parameter, such as seeds, only, or any field of the model; "
        "give it several times to compare its values",
    },
    "--out": {"type": Path, "metavar": "DIR", "help": "the folder for the results"},
    "--column": {"metavar": "NAME", "help": "the column of texts (default: the obvious one)"},
    "--clusters": {"type": int, "metavar": "K", "help": "how many (default: chosen for you)"},
    "--by": {
        "action": "append",
        "metavar": "COLUMN",
        "help": "break the topics down by this column, or by month if it holds dates; repeatable",
    },
    "--order": {
        "dest": "by",
        "action": "append",
        "type": lambda text: [name.strip() for name in text.split(";" if ";" in text else ",")],
        "metavar": "GROUPS",
        "help": 'the order of the groups of the --by before it, such as "Never; Often; Always"',
    },
    "--topics": {"type": Path, "metavar": "FILE", "help": "your codebook: names and descriptions"},
    "--coded": {"metavar": "COLUMN", "help": "learn the codes in this column, and code the rest"},
    "--sheet": {"metavar": "NAME", "help": "the sheet of a workbook, or the key of a JSON list"},
    "--encoding": {"metavar": "NAME", "help": "such as utf-8 or cp1250 (default: detected)"},
    "--header": {"metavar": "ROW|none", "help": "the row that names the columns, or rows as 1-2"},
    "--top": {"type": int, "default": 10, "metavar": "N", "help": "how many (default: 10)"},
    "--by:unit": {
        "default": "word",
        "metavar": "word|sentence",
        "help": "the parts that are explained (default: word)",
    },
    "--method": {
        "metavar": "NAME",
        "help": "lrp, knockout, deletion, states or learned (default: deletion if short, else lrp)",
    },
    "--json": {"action": "store_true", "help": "print every number as JSON"},
    "--query-prompt": {"metavar": "TEXT", "help": "an encoder's prompt for queries"},
    "--document-prompt": {"metavar": "TEXT", "help": "an encoder's prompt for documents"},
    "--html": {"type": Path, "metavar": "FILE", "help": "also write the shaded texts as a page"},
    "--model": {
        "metavar": "NAME",
        "help": "english, faithful, minilm, multilingual, tree, a folder, or a sentence encoder "
        "on the hub (default: {})",
    },
    "--device": {"default": "auto", "metavar": "NAME", "help": "auto, cpu, cuda, cuda:N or mps"},
}


#: In words, for the commands that choose a model themselves.
_USUAL_MODELS = {
    "explore": "minilm, or multilingual for other languages than English",
    "assign": "the exploration's own, or multilingual for other languages than English",
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("semattn", description="Attention for sentence similarity.")
    top.add_argument("--version", action="version", version=f"semattn {semattn.__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def add(title: str, about: str, arguments: str, **defaults: object) -> None:
        about += "" if title in _COMMANDS else " (needs the extensions)"
        own = commands.add_parser(title, help=about, description=about)
        for name in arguments.split():
            required: Any = {"required": "out" not in defaults} if name == "--out" else {}
            usual = defaults.get("model") or _USUAL_MODELS.get(title)
            about_it: Any = {"help": _ARGUMENTS[name].get("help", "").format(usual)}
            own.add_argument(name.partition(":")[0], **_ARGUMENTS[name] | required | about_it)
        own.set_defaults(name=title, **defaults)

    reading = "--out --column --by --order --sheet --encoding --header --device"
    about = "execute notebooks, and write their tables and figures to semattn-out or to --out"
    add("run", about, "notebooks -p --out --device", out="semattn-out")
    about = "score two texts, and mark the words that weigh most"
    add("compare", about, "left right --model --device", model="english")
    about = "show which words count for and against a match, or why one passage outranks another"
    options = "--by:unit --method --json --html --model --query-prompt --document-prompt --device"
    add("explain", about, f"query passage other {options}", model="english")
    about = "sort a file of texts into topics, with a report"
    add("explore", about, f"file {reading} --topics --coded --clusters --model")
    add("search", "find texts by their meaning, after explore", "folder query --top --device")
    add("revise", "apply your edits to topics.csv and texts.csv", "folder --by --order --encoding")
    about = "put new texts into the topics of an exploration"
    add("assign", about, f"folder file {reading} --model")
    about = "retrain some of the committed results, and compare the new values with them"
    options = "checked --device --jobs --out --write-hashes"
    add("verify", about, options, out=Path("semattn-out/verify"))
    add("check", "compare a GPU with the CPU, for every model", "--device", device="cuda")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    args = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal can show every text.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _COMMANDS.get(args.name, _of_the_extensions)(args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (SemattnError, OSError) as error:
        print(f"semattn: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("semattn: interrupted. Finished results are kept.", file=sys.stderr)
        return 130
    return 0
