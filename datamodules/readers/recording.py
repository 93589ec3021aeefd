"""What every reader gives, and the limits that hold for all."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from zoo.errors import UnusableWalk, ZooError

MAX_BYTES = 512 * 2**20  # of a file, and of the arrays that are unpacked from it
MAX_FRAMES = 500_000  # an hour at 120 a second, and a little more
# What parsers raise for a file that is cut short, altered or encrypted.
DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, MemoryError, RuntimeError, OverflowError),
    *(SyntaxError, TokenError, StopIteration, ZeroDivisionError, zipfile.BadZipFile, zlib.error),
)


class CannotRead(ZooError):
    """The fault is this machine's and not the file's, so nothing is skipped in silence."""


class NoRecording(UnusableWalk):
    """The file is whole, and holds something else."""


@dataclass(frozen=True)
class Recording:
    """Arrays as they were saved, a row for each sighting of a person, and what the file itself states.

    It has `points` (N, J, C), or SMPL's `pose` and `trans`, or both. Of these (N,), any may be absent:
    `frames` count from the file's first, which they do by row if absent; `times` are in seconds;
    `people` are identities that can be trusted. `is_3d` says whether a third value is a coordinate.
    `finds_scale` is true of formats that leave the vertical axis and the units to be found from the body.
    """

    points: np.ndarray | None = None
    pose: np.ndarray | None = None
    trans: np.ndarray | None = None
    frames: np.ndarray | None = None
    times: np.ndarray | None = None
    people: np.ndarray | None = None
    names: tuple[str, ...] | None = None
    skeleton: str | None = None
    is_3d: bool | None = None
    fps: float | None = None
    up: str | None = None
    units: str | None = None
    size: tuple[float, float] | None = None
    finds_scale: bool = False
    estimator: str | None = None

    @property
    def frame_numbers(self) -> np.ndarray:
        rows = self.points if self.points is not None else self.pose
        assert rows is not None
        return np.arange(len(rows)) if self.frames is None else self.frames

    def rows(self, chosen: np.ndarray) -> "Recording":
        """They keep their frame numbers."""
        whole = replace(self, frames=self.frame_numbers)
        arrays: dict[str, Any] = {
            key: each for key, each in vars(whole).items() if isinstance(each, np.ndarray)
        }
        if len(set(map(len, arrays.values()))) > 1:
            lengths = ", ".join(f"{len(each)} of {key}" for key, each in arrays.items() if key != "frames")
            raise UnusableWalk(f"its arrays have different numbers of frames: {lengths}")
        return replace(whole, **{key: each[chosen] for key, each in arrays.items()})

    def cut(self, start: int | None, end: int | None) -> "Recording":
        if start is None and end is None:
            return self
        frames = self.frame_numbers
        if (start or 0) >= (count := frames.max() + 1) or (end or 0) > count:
            raise UnusableWalk(f"start or end lies beyond its {count} frames")
        if not (inside := (frames >= (start or 0)) & (frames < (end or count))).any():
            raise UnusableWalk("nobody is seen between start and end")
        return self.rows(inside)


def limit_size(size: int, verb: str = "it takes", most: int | None = None) -> None:
    if size > (most := most or MAX_BYTES):
        raise UnusableWalk(f"{verb} {size >> 20} MiB, over the limit of {most >> 20} MiB")


def limit_frames(count: float) -> None:
    if count < 1:
        raise UnusableWalk("it has no frames")
    if count > MAX_FRAMES:
        raise UnusableWalk(f"it spans {count:,.0f} frames, over the limit of {MAX_FRAMES:,}")


def from_first(numbers: Sequence[float] | np.ndarray, first: float | None = None) -> np.ndarray:
    """A file's own frame numbers (N,), counted from 0."""
    frames = np.asarray(numbers, dtype=float)
    limit_frames(len(frames) and 1)
    if not np.isfinite(frames).all() or (frames % 1).any():
        raise UnusableWalk("its frame numbers are not all whole numbers")
    frames = frames - (frames.min() if first is None else first)
    limit_frames(frames.max() + 1)
    return frames.astype(np.int64)


def read_text(path: Path) -> str:
    """Only numbers and joint names are read, so a stray accent in a heading does no harm."""
    return path.read_text(encoding="utf-8-sig", errors="replace")
