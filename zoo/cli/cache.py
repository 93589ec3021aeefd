"""zoo cache [prune] [days=0] [downloads=false]

List what the cache holds, or with `prune` delete what can be made again: features, and videos' keypoints.

  days=30          keep what was written in the last 30 days
  downloads=true   also delete the weights and data that the zoo downloaded, which must then be fetched again

Only files that the zoo wrote are deleted, and links are not followed. Captions and language models' replies
are never deleted. It is safe beside a running job, which makes again what it misses.
"""

import os
import re
import stat
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from zoo.config.grammar import options_of
from zoo.errors import require, within
from zoo.files.console import print_rows, results
from zoo.files.download import RECEIPTS, is_in_scratch, receipt
from zoo.files.storage import cache_dir

REMADE = ("features", "keypoints")
ABANDONED_AFTER = 86_400  # s; until then a partial file may be a running job's

_KEY = "[0-9a-f]{32}"
_FEATURE_FOLDER = rf"features/{_KEY}/[0-9a-f]{{2}}"
_FEATURES = re.compile(rf"{_FEATURE_FOLDER}/{_KEY}\.zip")
_KEYPOINTS = re.compile(rf"keypoints/{_KEY}\.npz")
_PARTIAL = re.compile(rf"{_FEATURE_FOLDER}/\.{_KEY}\.partial\.zip|keypoints/\.{_KEY}\.partial\.npz")
_KEYPOINT_ARRAYS = ("keypoints", "frame_numbers", "times", "width", "height", "skeleton", "estimator")


def run(arguments: list[str]) -> None:
    prunes = bool(arguments) and "=" not in arguments[0]
    if prunes:
        require("action", arguments[0], ["prune"])
    options, root = options_of(arguments[prunes:], days=0.0, downloads=False), cache_dir().resolve()
    seconds = 86_400 * within("days", options["days"], 0)
    if prunes:
        parts = (*REMADE, *["downloads"] * options["downloads"])
        results.print(f"Freed {_size(sum(_prune(root / part, seconds) for part in parts))}.")
    rows = [["part", "files", "size", "prune frees"]]
    rows += [
        _row(part, seconds) for part in sorted(root.glob("*")) if part.is_dir() and part.name != RECEIPTS
    ]
    results.print(f"{cache_dir()}{'' if rows[1:] else ' is empty.'}", soft_wrap=True)
    if rows[1:]:
        print_rows(rows, results)


def _row(part: Path, seconds: float) -> list[str]:
    if part.resolve() != part:
        return [part.name, "", "", "nothing: it is a link"]
    sizes = [status.st_size for _, status in _files(part)]
    frees = "nothing"
    if part.name in (*REMADE, "downloads"):
        frees = _size(sum(size for _, size in _prunable(part, seconds)))
    condition = " with downloads=true" if part.name == "downloads" else ""
    return [part.name, f"{len(sizes):,}", _size(sum(sizes)), frees + condition]


def _prune(part: Path, seconds: float) -> int:
    """Return the bytes freed. Folders and locks stay, since a job may be about to use them."""
    freed = 0
    for path, size in _prunable(part, seconds):
        with suppress(FileNotFoundError):
            if part.name == "downloads":
                receipt(path).unlink(missing_ok=True)
            path.unlink()
            freed += size
    return freed


def _prunable(part: Path, seconds: float) -> Iterator[tuple[Path, int]]:
    """Yield each file that the zoo wrote at least `seconds` ago, with its size."""
    for path, status in _files(part):
        name, age = path.relative_to(part.parent).as_posix(), max(0, time.time() - status.st_mtime)
        if _PARTIAL.fullmatch(name) or (part.name == "downloads" and is_in_scratch(path)):
            if age >= max(seconds, ABANDONED_AFTER):
                yield path, status.st_size
        elif age >= seconds and _was_written_by_zoo(path, name):
            yield path, status.st_size


def _was_written_by_zoo(path: Path, name: str) -> bool:
    """A user's file may be named by a digest too, so its content must also match."""
    with suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        if _FEATURES.fullmatch(name):
            return _members(path) == {path.stem}
        if _KEYPOINTS.fullmatch(name):
            return _members(path) >= {f"{array}.npy" for array in _KEYPOINT_ARRAYS}
        return name.startswith("downloads/") and receipt(path).is_file()
    return False


def _members(path: Path) -> set[str]:
    with zipfile.ZipFile(path) as archive:
        return set(archive.namelist())


def _files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Yield the regular files that no link leads to. One that is deleted meanwhile is passed over."""
    for parent, folders, names in os.walk(folder):
        if Path(parent).resolve() != Path(parent):  # os.walk enters a linked top, and Windows' junctions
            folders.clear()
            continue
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if stat.S_ISREG((status := path.lstat()).st_mode):
                    yield path, status


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
