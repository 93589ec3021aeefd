"""Which frames of a tracked recording make one unbroken walk. Distances are in trunk lengths."""

import numpy as np

from zoo.errors import UnusableWalk, warn
from zoo.motion.skeletons import Skeleton

from .landmarks import FOOT_SPEED, middle, pair, seen, trunk_lengths
from .timing import MAX_GAP_SECONDS, MIN_SECONDS, require_length

_HALF_STRIDE = 0.8
_TURNED_BACK = 2.0


def walking_frames(
    points: np.ndarray, glimpsed: np.ndarray, skeleton: Skeleton, fps: float, walk: str
) -> slice:
    """The frames to keep of (T, J, D). `glimpsed` (T,) is where the tracker saw any part of the person."""
    flat = points.shape[-1] == 2
    frames = np.flatnonzero(seen(points[:, pair(skeleton, "knee", "ankle")]).all(axis=1))
    # A video may run for long before the person enters and after they leave.
    span = frames[-1] - frames[0] + 1 if flat and len(frames) else len(points)
    if 2 * len(frames) < span:
        raise UnusableWalk(f"a knee or an ankle is missing in {span - len(frames)} of {span} frames")
    place = middle(points, skeleton, "knee")
    stretch = _longest_stretch(place, frames, fps)
    kept = _longest_pass(place[:, 0], stretch) if flat else stretch
    cause = "turns back" if len(kept) < len(stretch) else f"has a jump, or a gap of over {MAX_GAP_SECONDS} s"
    lost = len(frames) - len(kept)
    if flat:
        kept = _clear_of_edges(points[..., 0], place[:, 0], kept, glimpsed)

    # Trackers lose the trunk more often than the legs, and the trunk moves little, so more of it is bridged.
    whole = kept[trunk_lengths(points, skeleton)[kept] > 0]
    if 4 * len(whole) < len(kept):
        raise UnusableWalk(f"the trunk is missing in {len(kept) - len(whole)} of {len(kept)} frames")
    require_length(whole[-1] - whole[0] + 1, fps, "its longest stretch with the whole person has")
    if lost > MIN_SECONDS * fps:
        warn(f"walk {walk} {cause}; only frames {whole[0]} to {whole[-1]} of its {len(points)} are used")
    return slice(whole[0], whole[-1] + 1)


def _longest_stretch(place: np.ndarray, frames: np.ndarray, fps: float) -> np.ndarray:
    """A stretch ends at a long gap, or at a leap: the tracker has gone over to someone else."""
    steps = np.diff(frames)
    leaps = np.linalg.norm(np.diff(place[frames], axis=0), axis=1) > 1 + FOOT_SPEED * steps / fps
    return max(np.split(frames, 1 + np.flatnonzero(leaps | (steps - 1 > MAX_GAP_SECONDS * fps))), key=len)


def _longest_pass(place: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Of a walk to and fro, the pass that goes farthest: a side view has one direction."""
    passes = []
    for x in (place[frames], -place[frames]):
        setback = np.maximum.accumulate(x) - x
        if setback.max() <= _TURNED_BACK:
            return frames
        passes.append(_farthest_advance(x))
    _, first, last = max(passes)
    return frames[first : last + 1]


def _farthest_advance(x: np.ndarray) -> tuple[float, int, int]:
    """The distance, first and last index of the greatest rise of `x` that no turn interrupts."""
    best, low, high = (0.0, 0, 0), 0, 0
    for now, here in enumerate(x):
        if here < x[low] or here < x[high] - _TURNED_BACK:
            low = high = now
        elif here > x[high]:
            high = now
            best = max(best, (here - x[low], low, high))
    return best


def _clear_of_edges(x: np.ndarray, place: np.ndarray, frames: np.ndarray, glimpsed: np.ndarray) -> np.ndarray:
    """Less the first and last half stride of someone who is seen, in part, to enter or leave the picture.

    There a tracker puts a leg that is out of sight on the edge, or on the other leg.
    """
    travel = place[frames[-1]] - place[frames[0]]
    if abs(travel) < 4 * _HALF_STRIDE:
        return frames
    x, place = x[frames] * np.sign(travel), place[frames] * np.sign(travel)
    first, last = 0, len(frames)
    if glimpsed[: frames[0]].sum() > 1:
        first = int(np.argmax(place > np.nanmin(x[0]) + _HALF_STRIDE))
    if glimpsed[frames[-1] + 1 :].sum() > 1:
        last -= int(np.argmax(place[::-1] < np.nanmax(x[-1]) - _HALF_STRIDE))
    return frames[first:last] if first < last else frames
