"""The cleaning that models of format 1 were fitted on: one stretch, neither cut nor levelled."""

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.skeletons import Skeleton

from .course import Course
from .declared import Log
from .landmarks import middle, pair, seen, trunk_lengths
from .mending import filled, in_trunks, mend
from .trimming import stretches, whole_frames

_TURNED_BACK = 2.0  # trunk lengths
# Past these, a model is better served by the corrected walk than by the one that it knew.
_MUCH_CUT, _STEEP = 0.25, 10.0  # of its time; degrees


def as_format_1(points: np.ndarray, skeleton: Skeleton, fps: float) -> tuple[np.ndarray, slice] | None:
    """From one person's (T, J, D), finite joints and their frames. None if format 1 refused them."""
    glimpsed, is_flat = seen(points).any(axis=1), points.shape[-1] == 2
    points, trunk = in_trunks(points, skeleton)
    mend(points, skeleton, fps, Log(), format_1=True)
    frames = max(stretches(points, skeleton, fps), key=len)
    if is_flat and len(frames):
        frames = _longest_pass(middle(points, skeleton, "knee")[:, 0], frames)
    try:
        kept = whole_frames(points, frames, np.asarray(glimpsed), skeleton, fps)
    except UnusableWalk:
        return None
    joints = trunk * filled(points[kept], skeleton)
    return _towards_plus_x(joints, skeleton) if is_flat else joints, kept


def fault_of(course: Course, start: float, end: float) -> str | None:
    """Why these seconds, taken as they were recorded, are no plain walk."""

    def within(first: float, last: float) -> float:
        return max(0, min(last, end) - max(first, start))

    if course.faults:
        return course.faults[0]
    if sum(within(*bout.seconds) for bout in course.bouts) < (1 - _MUCH_CUT) * (end - start):
        return "much of it is not straight walking"
    if sum(within(*bout.seconds) > 1 for bout in course.bouts) > 1:
        return "it turns"
    return "it is tilted" if course.steepest > _STEEP else None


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


def _towards_plus_x(points: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """A clean (T, J, 2), mirrored if need be. That is the view from the other side, so left stays left."""
    x = middle(points, skeleton, "hip")[:, 0] / np.median(trunk_lengths(points, skeleton))
    forward = x[-1] - x[0]
    if abs(forward) < 1:  # on a treadmill, go by the way that the knees bend
        hips, knees, ankles = (points[:, pair(skeleton, part), 0] for part in ("hip", "knee", "ankle"))
        forward = np.mean(knees - (hips + ankles) / 2)
    return points if forward >= 0 else points * [-1, 1]
