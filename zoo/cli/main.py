"""The `zoo` command. Each subcommand is a module with a `run(arguments)`, whose docstring is its help."""

import gc
import importlib
import sys
import warnings
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from zoo.errors import ZooError, ZooWarning, is_disk_full, require
from zoo.files.console import configure_streams, say

USAGE = """\
Which motion encoder best grades Parkinsonian gait at a clinic it has never seen?

  zoo fit     [key=value ...]   cross-validate one configuration, then fit on everything
  zoo compare [key=a,b,c ...]   a resumable grid of cross-validations, then the report
  zoo report  DIR ...           the leaderboard and HTML page, from finished runs
  zoo predict RUN INPUT         grades and probabilities as CSV; scores too, if INPUT has labels
  zoo inspect [RECORDING ...]   what was read and measured, walk by walk
  zoo pretrain [key=value ...]  train an encoder without labels; its folder then serves as weights=
  zoo export  RUN format= out=  a model to hand on: model, onnx or mocha
  zoo cache   [prune]           sizes; delete what can be made again
  zoo fetch   NAME ...          download data or weights ahead of an offline job
  zoo list                      the registered encoders, heads and decision stages
  zoo new     NAME              start an encoder of your own, with its test
  zoo check   NAME              test an encoder against the contract

Try `zoo fit`, which needs no data, or `zoo COMMAND --help`."""

COMMANDS = (
    "fit",
    "compare",
    "report",
    "predict",
    "inspect",
    "pretrain",
    "export",
    "cache",
    "fetch",
    "list",
    "new",
    "check",
)
HELP = {"-h", "--help"}


def program() -> int:
    """`main`, as a process of its own. Collecting garbage would take a quarter of a short command's time."""
    gc.set_threshold(20_000)  # importing torch makes many objects, and little garbage
    try:
        return main()
    finally:
        gc.freeze()  # nor is there need to search them all at exit


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    configure_streams()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return _dispatch(arguments) or 0
    except ZooError as error:
        say(f"error: {error}", style="red")
    except BrokenPipeError:
        return 141  # as after `| head`
    except OSError as error:
        say(f"error: {_explained(error)}", style="red")
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from the work that was finished.")
        return 130
    return 2


def _dispatch(arguments: list[str]) -> int | None:
    if not arguments or arguments[0] in {*HELP, "help"}:
        print(USAGE)
    elif arguments == ["--version"]:
        print(metadata.version("gait-zoo"))
    else:
        name, *rest = arguments
        require("command", name, COMMANDS)
        command = importlib.import_module(f"zoo.cli.{name}")
        if not HELP.intersection(rest):
            return command.run(rest)
        print(command.__doc__, end="")
    return 0


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    say(f"{'warning' if category is ZooWarning else category.__name__}: {message}", style="yellow")


def _explained(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    if is_disk_full(error):
        return f"{place}the disk is full. Free some space, or move the cache (ZOO_CACHE) or the run (out=)"
    return f"{place}{error.strerror or error}"
