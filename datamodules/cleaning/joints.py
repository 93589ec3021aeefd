"""From tracked joints, with all their faults, to one unbroken stretch of walking."""

import numpy as np
from scipy.ndimage import median_filter

from zoo.errors import UnusableWalk
from zoo.motion.skeletons import Skeleton

from .landmarks import FOOT, FOOT_SPEED, bridged, middle, pair, seen, trunk_lengths
from .leg_swaps import mend_leg_swaps
from .timing import require_length
from .trimming import walking_frames

_BONE_RANGE = (0.6, 1.5)  # of its usual length
_REACH = 4.0  # trunk lengths from the knees to any joint
_SPIKE = 0.2  # trunk lengths, besides what a foot can travel in a frame
_SPIKE_SECONDS = 0.07

_HEAD = ("face", "head", "eye", "ear", "mouth")


def clean(points: np.ndarray, skeleton: Skeleton, fps: float, walk: str) -> np.ndarray:
    """(T, J, D) with NaN where a joint was not seen, to finite (T', J, D). `walk` names it in warnings."""
    require_length(len(points), fps, "it has")
    trunk = _usual(trunk_lengths(points, skeleton))
    points = points / trunk
    glimpsed = seen(points).any(axis=1)
    _drop_spikes(points, fps, skeleton.mirror)  # first, or a spike would pass for a swap or a misshapen body
    _drop_misshapen(points, skeleton)
    mend_leg_swaps(points, skeleton, fps)
    _drop_spikes(points, fps)
    return trunk * _filled(
        points[walking_frames(points, np.asarray(glimpsed), skeleton, fps, walk)], skeleton
    )


def _usual(lengths: np.ndarray) -> float:
    """Above the median, because a tracker that fails shrinks a body far more often than it stretches one."""
    known = lengths[lengths > 0]
    return float(np.quantile(known, 0.75)) if len(known) else np.nan


def _drop_misshapen(points: np.ndarray, skeleton: Skeleton) -> None:
    """A tracker that loses the upper body folds it down onto the legs, which are still right."""
    lower_legs = pair(skeleton, "knee", "ankle", *FOOT)
    knees, hips = middle(points, skeleton, "knee"), middle(points, skeleton, "hip")
    points[np.linalg.norm(points - knees[:, None], axis=-1) > _REACH] = np.nan
    thighs = np.linalg.norm(points[:, pair(skeleton, "hip")] - points[:, pair(skeleton, "knee")], axis=-1)
    trunks = np.linalg.norm(middle(points, skeleton, "shoulder") - hips, axis=-1)
    for lengths, spared in (
        (np.fmax(*thighs.T), lower_legs),
        (trunks, [*lower_legs, *pair(skeleton, "hip"), *_named(skeleton, "pelvis")]),
    ):
        size = lengths / _usual(lengths)
        wrong = (size < _BONE_RANGE[0]) | (size > _BONE_RANGE[1])
        points[np.ix_(wrong, np.setdiff1d(range(len(skeleton.joints)), spared))] = np.nan


def _named(skeleton: Skeleton, *words: str) -> list[int]:
    return [joint for joint, name in enumerate(skeleton.joints) if set(name.split("_")) & set(words)]


def _drop_spikes(points: np.ndarray, fps: float, twins: list[int] | None = None) -> None:
    """A running median follows any steady movement, so what strays far from it has jumped.

    With `twins`, a joint that lands on its twin's path is spared: the two may only be swapped.
    """
    half = int(np.clip(round(_SPIKE_SECONDS * fps), 1, 20))
    tracks = np.nan_to_num([bridged(track).T for track in points.swapaxes(0, 1)])
    padded = np.pad(tracks, ((0, 0), (0, 0), (half, half)), mode="reflect")
    # End to end in one row, because SciPy's filter is many times faster in one dimension.
    usual = median_filter(padded.ravel(), 2 * half + 1).reshape(padded.shape)[..., half:-half]
    stray = np.linalg.norm(tracks - usual, axis=1)
    if twins:
        stray = np.minimum(stray, np.linalg.norm(tracks - usual[twins], axis=1))
    points[_SPIKE + FOOT_SPEED / fps < stray.T] = np.nan


def _filled(points: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Bridge each joint relative to the part that carries it, so that a hidden arm travels with the body."""
    knees = bridged(_steady_middle(points, skeleton, "knee"))
    hips = knees + bridged(_steady_middle(points, skeleton, "hip") - knees)
    shoulders = hips + bridged(_steady_middle(points, skeleton, "shoulder") - hips)
    filled = np.empty_like(points)
    for joint, name in enumerate(skeleton.joints):
        side, _, part = name.partition("_")
        if part in FOOT:
            carrier = filled[:, skeleton.index(f"{side}_ankle")]  # every skeleton lists the ankle first
        else:
            carrier = hips if name == "pelvis" or part in ("hip", "knee", "ankle") else shoulders
        track = points[:, joint]
        if not seen(track).any():
            track = carrier if part in FOOT else _stand_in(points, skeleton, joint, carrier)
        filled[:, joint] = carrier + bridged(track - carrier)
    return filled


def _steady_middle(points: np.ndarray, skeleton: Skeleton, part: str) -> np.ndarray:
    """(T, D) between the two sides of a part. It does not hop to one side while the other is hidden."""
    left, right = (points[:, joint] for joint in pair(skeleton, part))
    half = np.nan_to_num(bridged(left - right)) / 2
    return np.where(np.isnan(left), right + half, left - half)


def _stand_in(points: np.ndarray, skeleton: Skeleton, joint: int, carrier: np.ndarray) -> np.ndarray:
    """For a joint that is never seen: its twin on the other side, or else the nearest thing that is."""
    name = skeleton.joints[joint]
    others = [skeleton.mirror[joint]]
    if name in ("pelvis", "thorax"):
        return carrier
    if joint in (head := _named(skeleton, *_HEAD)):
        others += head
    elif name.endswith(("hand", "index", "thumb", "pinky")):
        others += pair(skeleton, "wrist")[:: 1 if name.startswith("left") else -1]
    for other in others:
        if seen(points[:, other]).any():
            return points[:, other]
    raise UnusableWalk(f"the {name.removeprefix('left_').removeprefix('right_')} is never seen")
