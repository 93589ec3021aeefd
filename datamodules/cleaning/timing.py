"""When each frame was taken, and how short, how gappy and how fast a recording may be."""

from dataclasses import dataclass

import numpy as np

from zoo.errors import UnusableWalk

from ..readers.recording import Recording, limit_frames
from .declared import Declared, Log, Undeclared

_BRIDGED_SECONDS = 0.2  # between uneven frames
MIN_SECONDS = 0.5
MAX_GAP_SECONDS = 0.5  # about one step: bridging more would invent gait


def require_rate(fps: float) -> None:
    if not 2 <= fps <= 10_000:
        raise UnusableWalk(f"its fps is {fps:g}, which is no frame rate for a walk")


def require_length(n_frames: int, fps: float, what: str) -> None:
    if n_frames < max(2, MIN_SECONDS * fps):
        frames = "1 frame" if n_frames == 1 else f"{n_frames} frames"
        raise UnusableWalk(f"too short: {what} {frames} at {fps:g} fps, and a walk needs {MIN_SECONDS} s")


@dataclass(frozen=True)
class Clock:
    """An even grid of `fps`. Each row of a recording lies at its `ticks` (N,), perhaps between two."""

    fps: float
    ticks: np.ndarray

    def spread(self, values: np.ndarray, rows: np.ndarray) -> tuple[int, np.ndarray]:
        """The first tick of these rows, and their values on every tick from there; NaN in gaps."""
        ticks, values = self.ticks[rows], values[rows]
        grid = _grid(ticks[0], ticks[-1])
        after = np.searchsorted(ticks, grid - 1e-6).clip(max=len(ticks) - 1)
        before = (after - (ticks[after] > grid + 1e-6)).clip(min=0)
        spans = ticks[after] - ticks[before]
        share = ((grid - ticks[before]) / np.maximum(spans, 1e-9)).reshape(-1, *[1] * (values.ndim - 1))
        even = values[before] + share * (values[after] - values[before]) if spans.any() else values[after]
        even[spans > (1 if not (ticks % 1).any() else max(2.5, _BRIDGED_SECONDS * self.fps))] = np.nan
        return int(grid[0]) if len(grid) else 0, even

    def padded(self, first: int, even: np.ndarray) -> tuple[int, np.ndarray]:
        """What `spread` gave, (T, J, D), on every tick of the whole recording; and the first of those."""
        grid = _grid(self.ticks.min(), self.ticks.max())
        before = first - int(grid[0])
        unseen = (before, len(grid) - before - len(even)), (0, 0), (0, 0)
        return int(grid[0]), np.pad(even, unseen, constant_values=np.nan)


def _grid(first: float, last: float) -> np.ndarray:
    return np.arange(np.ceil(first - 1e-6), last + 1e-6)


def clock_of(recording: Recording, declared: Declared, log: Log) -> Clock:
    """Timestamps come first, then what the user says, then the file's own rate."""
    frames, stated = recording.frame_numbers, recording.fps if declared.fps is None else declared.fps
    if (clock := _by_timestamps(recording, log)) is not None:
        if declared.fps and abs(clock.fps - declared.fps) > 0.05 * clock.fps:
            log.warn(
                "time",
                f"its timestamps give {clock.fps:.4g} fps, and are used in place of fps {declared.fps:g}",
            )
        return clock
    if stated is None:
        raise Undeclared("fps", why="the file does not hold it")
    require_rate(stated)
    if recording.fps and abs(stated - recording.fps) > 0.02 * stated:
        log.warn("time", f"fps {stated:g} is used, though the file says {recording.fps:g}")
    step = max(1, int(np.gcd.reduce(frames - frames.min())))
    if step > 1:
        log.tell("time", f"one frame in {step} is there, so it has {stated / step:.4g} a second")
        require_rate(stated / step)
    return Clock(stated / step, (frames // step).astype(float))


def _by_timestamps(recording: Recording, log: Log) -> Clock | None:
    if recording.times is None or len(recording.times) != len(recording.frame_numbers):
        return None
    frames, first = np.unique(recording.frame_numbers, return_index=True)
    times = recording.times[first].astype(float)
    known = np.isfinite(times)
    if known.sum() < 3:
        return None
    times = np.interp(frames, frames[known], times[known])
    steps = np.diff(times)
    if not (times % 1).any() and np.median(steps) == 1:  # they only count frames
        return None
    if (steps < 0).any() or np.median(steps) <= 0:
        log.warn("time", "its timestamps do not run forward, and are not used")
        return None
    # No walk is recorded at under 2 frames a second, so larger steps are in milliseconds or microseconds.
    scale = next((unit for unit in (1, 1e-3, 1e-6) if np.median(steps) * unit <= 0.5), 1e-9)
    times = (times - times[0]) * scale
    steps = np.diff(times)
    fps = 1 / steps[(steps > 0.4 * np.median(steps)) & (steps < 1.6 * np.median(steps))].mean()
    if recording.fps and abs(fps - recording.fps) < 0.02 * fps:
        fps = recording.fps
    require_rate(fps := float(f"{fps:.5g}"))
    limit_frames(times[-1] * fps + 1)
    ticks = times * fps
    if np.abs(ticks - ticks.round()).max() < 0.2:  # even, but for how they were rounded
        ticks = ticks.round()
    else:
        log.tell("time", f"its frames come unevenly, and are put at {fps:.4g} a second by their timestamps")
    ticks += round(frames[0] * (ticks[-1] / (frames[-1] - frames[0])))  # after `start`, or an empty opening
    return Clock(fps, np.interp(recording.frame_numbers, frames, ticks))
