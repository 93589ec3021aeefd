"""zoo cache [prune] [days=0] [downloads=false]

List what the cache holds, or with `prune` delete what can be made again: features, and films' keypoints.

  days=30          spare what was written more lately
  downloads=true   also delete weights and data, which must then be fetched again

Captions and language models' replies are never deleted. It is safe beside a running job, which makes again
what it misses.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from zoo.config.grammar import options_of
from zoo.errors import require, within
from zoo.files.console import print_rows, results
from zoo.files.storage import cache_dir

REMADE = ("features", "keypoints")
ABANDONED_AFTER = 86_400  # s; until then a partial file may be a running job's


def run(arguments: list[str]) -> None:
    prunes = bool(arguments) and "=" not in arguments[0]
    if prunes:
        require("action", arguments[0], ["prune"])
    options, root = options_of(arguments[prunes:], days=0.0, downloads=False), cache_dir()
    if prunes:
        parts = (*REMADE, *["downloads"] * options["downloads"])
        freed = sum(_pruned(root / part, 86_400 * within("days", options["days"], 0)) for part in parts)
        results.print(f"Freed {_size(freed)}.")
    rows = [["part", "files", "size", "prune"]]
    for part in sorted(filter(Path.is_dir, root.glob("*"))):
        sizes = [status.st_size for _, status in _files(part)]
        fate = (
            "deletes"
            if part.name in REMADE
            else "with downloads=true"
            if part.name == "downloads"
            else "keeps"
        )
        rows.append([part.name, f"{len(sizes):,}", _size(sum(sizes)), fate])
    results.print(f"{root}{'' if rows[1:] else ' is empty.'}", soft_wrap=True)
    if rows[1:]:
        print_rows(rows, results)


def _files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Links are not followed, and a file that goes meanwhile is passed over."""
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                yield path, path.lstat()


def _pruned(folder: Path, seconds: float) -> int:
    """Folders and locks stay, since a job may be about to use them."""
    freed, now = 0, time.time()
    for path, status in _files(folder):
        is_partial = ".partial" in str(path.relative_to(folder))
        if path.suffix != ".lock" and now - status.st_mtime >= max(seconds, ABANDONED_AFTER * is_partial):
            path.unlink(missing_ok=True)
            freed += status.st_size
    return freed


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
