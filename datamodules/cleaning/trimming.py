"""Which frames of a tracked person are unbroken. Distances are in trunk lengths."""

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.skeletons import Skeleton

from .landmarks import FOOT_SPEED, middle, pair, seen, trunk_lengths
from .timing import MAX_GAP_SECONDS, require_length

_HALF_STRIDE = 0.8


def legs_seen(points: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """The frames of (T, J, D) that show both knees and ankles."""
    return np.flatnonzero(seen(points[:, pair(skeleton, "knee", "ankle")]).all(axis=1))


def stretches(points: np.ndarray, skeleton: Skeleton, fps: float) -> list[np.ndarray]:
    """Of `legs_seen`. One ends at a long gap, or at a leap: the tracker has gone over to someone else."""
    frames, place = legs_seen(points, skeleton), middle(points, skeleton, "knee")
    steps = np.diff(frames)
    leaps = np.linalg.norm(np.diff(place[frames], axis=0), axis=1) > 1 + FOOT_SPEED * steps / fps
    return np.split(frames, 1 + np.flatnonzero(leaps | (steps - 1 > MAX_GAP_SECONDS * fps)))


def whole_frames(
    points: np.ndarray, frames: np.ndarray, glimpsed: np.ndarray, skeleton: Skeleton, fps: float
) -> slice:
    """What to keep of a stretch. `glimpsed` (T,) is where the tracker saw any part of the person."""
    span = frames[-1] - frames[0] + 1 if len(frames) else len(points)
    if 2 * len(frames) < span:
        raise UnusableWalk(f"a knee or an ankle is missing in {span - len(frames)} of {span} frames")
    if points.shape[-1] == 2:
        frames = _clear_of_edges(points, skeleton, frames, glimpsed)
    # Trackers lose the trunk more often than the legs, and the trunk moves little, so more of it is bridged.
    whole = frames[trunk_lengths(points[frames], skeleton) > 0]
    if 4 * len(whole) < len(frames):
        raise UnusableWalk(f"the trunk is missing in {len(frames) - len(whole)} of {len(frames)} frames")
    require_length(whole[-1] - whole[0] + 1, fps, "its longest stretch with the whole person has")
    return slice(int(whole[0]), int(whole[-1]) + 1)


def _clear_of_edges(
    points: np.ndarray, skeleton: Skeleton, frames: np.ndarray, glimpsed: np.ndarray
) -> np.ndarray:
    """Less the first and last half stride of someone who is seen, in part, to enter or leave the picture.

    There a tracker puts a leg that is out of sight on the edge, or on the other leg.
    """
    place = middle(points[frames], skeleton, "knee")[:, 0]
    if abs(travel := place[-1] - place[0]) < 4 * _HALF_STRIDE:
        return frames
    x, place = points[frames[[0, -1]], :, 0] * np.sign(travel), place * np.sign(travel)
    first, last = 0, len(frames)
    if glimpsed[: frames[0]].sum() > 1:
        first = int(np.argmax(place > np.nanmin(x[0]) + _HALF_STRIDE))
    if glimpsed[frames[-1] + 1 :].sum() > 1:
        last -= int(np.argmax(place[::-1] < np.nanmax(x[-1]) - _HALF_STRIDE))
    return frames[first:last] if first < last else frames
