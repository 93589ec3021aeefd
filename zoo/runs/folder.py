"""Claiming a run folder, and filling it so that an unfinished run never passes for a finished one."""

import itertools
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from zoo.config.compose import Config
from zoo.errors import ZooError

CONFIG, MODEL, PREDICTIONS, RESULT = "config.yaml", "model", "predictions.csv", "result.json"
FLOOR, WALKS = "gait_speed.csv", "walks.json"
CONTENTS = (CONFIG, MODEL, PREDICTIONS, FLOOR, WALKS, RESULT)
"""In the order in which they appear: a folder with a result is finished."""

_HEADING = "# The resolved configuration of a gait-zoo run.\n"


def is_finished(path: Path) -> bool:
    return (path / RESULT).is_file() and _is_run(path)


def _is_run(path: Path) -> bool:
    return (path / CONFIG).is_file() and (path / CONFIG).read_bytes().startswith(_HEADING.strip().encode())


class RunFolder:
    """A folder that this process alone may write to.

    Files are gathered in `draft` and then published. `workspace` outlives an interruption, for resuming.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unfinished = path / ".unfinished"
        self.draft = self.unfinished / "draft"
        self.workspace = self.unfinished / "work"
        self.lock = FileLock(path / ".lock", blocking=False)

    def publish(self, config: Config) -> None:
        """Replace what an earlier run left, now that this one is whole. Other files stay."""
        text = _HEADING + yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
        (self.draft / CONFIG).write_text(text, encoding="utf-8")
        (self.path / RESULT).unlink(missing_ok=True)
        for name in CONTENTS:
            if (self.path / name).is_dir():
                shutil.rmtree(self.path / name)
            if (self.draft / name).exists():
                (self.draft / name).replace(self.path / name)
            else:
                (self.path / name).unlink(missing_ok=True)
        shutil.rmtree(self.unfinished)


@contextmanager
def claimed(config: Config) -> Iterator[RunFolder]:
    """The folder that `out` names, or else a new one under `runs/`."""
    folder = _claim(Path(config["out"]), config["overwrite"]) if config["out"] else _claim_any(config)
    try:
        shutil.rmtree(folder.draft, ignore_errors=True)
        folder.draft.mkdir(parents=True)
        yield folder
    finally:
        shutil.rmtree(folder.draft, ignore_errors=True)
        folder.lock.release()
        with suppress(OSError):  # a run that failed with nothing to resume leaves nothing behind
            folder.unfinished.rmdir()
            folder.path.rmdir()


def _claim(path: Path, overwrite: bool) -> RunFolder:
    if path.exists() and not path.is_dir():
        raise ZooError(f"out={path} is a file; give a folder")
    if not _is_run(path) and (taken := [name for name in CONTENTS if (path / name).exists()]):
        raise ZooError(f"{path} has a {taken[0]} that no run wrote; choose another out=")
    folder = RunFolder(path)
    try:
        folder.lock.acquire()
    except Timeout:
        raise ZooError(f"another process is writing a run to {path}") from None
    if is_finished(path) and not overwrite:
        folder.lock.release()
        raise ZooError(f"{path} holds a finished run; choose another out=, or add overwrite=true")
    return folder


def _claim_any(config: Config) -> RunFolder:
    stem = folder_name("-".join(config[section]["name"] for section in ("data", "encoder", "head")))
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    while True:
        with suppress(ZooError):
            return _claim(Path("runs", stem + next(suffixes)).absolute(), config["overwrite"])


def folder_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text)
