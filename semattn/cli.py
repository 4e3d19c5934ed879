"""The command line. Heavy imports wait for a command, so that `--help` answers at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import semattn
from semattn.errors import SemattnError


def _run(args: argparse.Namespace) -> None:
    from semattn.notebook.execution import run

    run(args.notebooks, dict(args.parameters), args.out)


def _compare(args: argparse.Namespace) -> None:
    from semattn.comparison import comparison_text

    print(comparison_text(semattn.load(args.model).compare(args.left, args.right), _colour()))


def _explore(args: argparse.Namespace) -> None:
    from semattn.exploration.folder import check_free
    from semattn.exploration.listings import topics_text

    check_free(args.out, args.file)
    found = semattn.explore(args.file, args.column, args.clusters, args.model)
    found.save(args.out)
    print(topics_text(found.contents))
    print(f"\nOpen {args.out / 'report.html'} in a browser, or texts.csv in a spreadsheet.")


def _search(args: argparse.Namespace) -> None:
    from semattn.exploration.listings import hits_text

    print(hits_text(semattn.Exploration.load(args.folder).hits(args.query, args.top), _colour()))


def _colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("semattn", description="Attention for sentence similarity.")
    top.add_argument("--version", action="version", version=f"semattn {semattn.__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="execute notebooks, and write their tables and figures")
    run.add_argument(
        "notebooks",
        nargs="*",
        metavar="NOTEBOOK",
        help="a file, or the number or name of one of ours (default: all of ours)",
    )
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter, such as seeds, only, device, or any field of the model",
    )
    run.add_argument(
        "--out", type=Path, default="semattn-out", metavar="DIR", help="default: %(default)s"
    )
    run.set_defaults(command=_run)

    compare = commands.add_parser(
        "compare", help="score two texts, and mark the words that weigh most"
    )
    compare.add_argument("left", metavar="LEFT")
    compare.add_argument("right", metavar="RIGHT")
    compare.set_defaults(command=_compare)

    explore = commands.add_parser("explore", help="sort a file of texts into topics, with a report")
    explore.add_argument(
        "file", type=Path, metavar="FILE", help="CSV, TSV, xlsx, JSON Lines, or a text to a line"
    )
    explore.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder for the results"
    )
    explore.add_argument(
        "--column", metavar="NAME", help="the column of texts (default: the obvious one)"
    )
    explore.add_argument(
        "--clusters", type=int, metavar="K", help="how many (default: chosen from the texts)"
    )
    explore.set_defaults(command=_explore)
    for command in compare, explore:
        command.add_argument(
            "--model",
            default="minilm",
            metavar="NAME",
            help="minilm (default), multilingual, tree, or a saved model's folder",
        )

    search = commands.add_parser("search", help="find texts by their meaning, after explore")
    search.add_argument("folder", type=Path, metavar="DIR", help="the folder that explore wrote")
    search.add_argument("query", metavar="QUERY")
    search.add_argument(
        "--top", type=int, default=10, metavar="N", help="how many (default: %(default)s)"
    )
    search.set_defaults(command=_search)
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
