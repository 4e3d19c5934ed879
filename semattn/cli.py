"""The command line. Heavy imports wait for a command, so that `--help` answers at once."""

import argparse
import io
import json
import os
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import semattn
from semattn.errors import SemattnError


def _run(args: argparse.Namespace) -> None:
    from semattn.notebook.sweeps import run

    device = [("device", args.device)] if args.device != "auto" else []
    run(args.notebooks, device + args.parameters, args.out)


def _compare(args: argparse.Namespace) -> None:
    from semattn.inference.comparison import comparison_text

    found = semattn.load(args.model, args.device).compare(args.left, args.right)
    print(comparison_text(found, _colour()))


def _explain(args: argparse.Namespace) -> None:
    from semattn.files import user_path, write_text
    from semattn.show.shading import html_page

    model = semattn.load(
        args.model,
        args.device,
        query_prompt=args.query_prompt,
        document_prompt=args.document_prompt,
    )
    if args.other is None:
        found = model.explain(args.query, args.passage, args.method, args.by)
    else:
        found = model.contrast(args.query, args.passage, args.other, args.method, args.by)
    if args.html:
        write_text(user_path(args.html), html_page(found.as_html()))
    print(json.dumps(found.to_dict()) if args.json else found.as_text(_colour()))


def _explore(args: argparse.Namespace) -> None:
    from semattn.exploration.folder import check_free

    for source in args.file, args.topics:
        check_free(args.out, source)
    options = args.column, args.clusters, args.model, args.device
    own = {"by": _by(args), "topics": args.topics, "coded": args.coded} | _reading(args)
    found = semattn.explore(args.file, *options, **own)
    found.save(args.out)
    _list(found, args.out)


def _revise(args: argparse.Namespace) -> None:
    _list(semattn.Exploration.revise(args.folder, _by(args), args.encoding), args.folder)


def _assign(args: argparse.Namespace) -> None:
    from semattn.exploration.folder import TABLES, check_free, edited
    from semattn.files import user_path

    folder = user_path(args.folder)
    if folder.resolve() == user_path(args.out).resolve():
        raise SemattnError(
            f"{args.out} holds the topics, and would be replaced. Name a new folder."
        )
    if {*edited(folder)} & {*TABLES} and (folder / "exploration.json").exists():
        raise SemattnError(f"{folder} has edits. First take them up with semattn revise {folder}.")
    check_free(args.out, args.file)
    first = semattn.Exploration.load(folder, args.device)
    found = first.wave(args.file, args.column, _by(args), args.model, **_reading(args))
    found.save(args.out)
    _list(found, args.out)


def _search(args: argparse.Namespace) -> None:
    from semattn.exploration import folder, listings, search
    from semattn.files import user_path

    search.check_query(args.query, args.top)
    contents, index, _ = folder.load(user_path(args.folder))
    hits = search.Searcher(contents, index, args.device).search(args.query, args.top)
    print(listings.hits_text(hits, _colour()))


def _verify(args: argparse.Namespace) -> None:
    from semattn.notebook.verify import verify

    verify(args.checked, args.device, args.out, args.write_hashes)


def _check(args: argparse.Namespace) -> None:
    from semattn.study.device_check import check

    agreed = []
    for agrees, line in check(args.device):
        agreed.append(agrees)
        print(line, flush=True)
    if not all(agreed):
        raise SemattnError(f"{args.device} does not give the CPU's numbers for every model.")


def _by(args: argparse.Namespace) -> Any:
    """Each --by, with the --order that follows it."""
    found: dict[str, list[str]] = {}
    for before, each in pairwise([None, *(args.by or ())]):
        if isinstance(each, str):
            found[each] = []
        elif isinstance(before, str):
            found[before] = each
        else:
            raise SemattnError("--order must follow the --by whose groups it orders.")
    return found or None


def _reading(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("encoding", "sheet", "header")}


def _list(found: "semattn.Exploration", folder: Path) -> None:
    from semattn.exploration.listings import topics_text

    print(topics_text(found.contents))
    print(f"\nOpen {folder / 'report.html'} in a browser, or texts.csv in a spreadsheet.")


def _colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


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
        "help": 'the number or name of a notebook to retrain in full, or "all" (default: a sample)',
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
    _explore: "minilm, or multilingual for other languages than English",
    _assign: "the exploration's own, or multilingual for other languages than English",
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("semattn", description="Attention for sentence similarity.")
    top.add_argument("--version", action="version", version=f"semattn {semattn.__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Any, about: str, arguments: str, **defaults: object) -> None:
        own = commands.add_parser(command.__name__.strip("_"), help=about, description=about)
        for name in arguments.split():
            required: Any = {"required": "out" not in defaults} if name == "--out" else {}
            usual = defaults.get("model") or _USUAL_MODELS.get(command)
            about_it: Any = {"help": _ARGUMENTS[name].get("help", "").format(usual)}
            own.add_argument(name.partition(":")[0], **_ARGUMENTS[name] | required | about_it)
        own.set_defaults(command=command, **defaults)

    reading = "--out --column --by --order --sheet --encoding --header --device"
    about = "execute notebooks, and write their tables and figures to semattn-out or to --out"
    add(_run, about, "notebooks -p --out --device", out="semattn-out")
    about = "score two texts, and mark the words that weigh most"
    add(_compare, about, "left right --model --device", model="english")
    about = "show which words count for and against a match, or why one passage outranks another"
    options = "--by:unit --method --json --html --model --query-prompt --document-prompt --device"
    add(_explain, about, f"query passage other {options}", model="english")
    about = "sort a file of texts into topics, with a report"
    add(_explore, about, f"file {reading} --topics --coded --clusters --model")
    add(_search, "find texts by their meaning, after explore", "folder query --top --device")
    add(_revise, "apply your edits to topics.csv and texts.csv", "folder --by --order --encoding")
    about = "put new texts into the topics of an exploration"
    add(_assign, about, f"folder file {reading} --model")
    about = "retrain some of the committed results, and compare the new values with them"
    add(_verify, about, "checked --device --out --write-hashes", out=Path("semattn-out/verify"))
    add(_check, "compare a GPU with the CPU, for every model", "--device", device="cuda")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    args = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal can show every text.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args.command(args)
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
