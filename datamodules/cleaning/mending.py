"""Undoing a tracker's faults, and filling what it lost."""

import numpy as np
from scipy.ndimage import median_filter

from zoo.motion.skeletons import Skeleton

from .declared import Log
from .landmarks import FOOT, FOOT_SPEED, bridged, middle, pair, seen, trunk_lengths
from .leg_swaps import keep_to_their_sides, mend_leg_swaps

_BONE_RANGE = (0.6, 1.5)  # of its usual length
_REACH = 4.0  # trunk lengths from the knees to any joint
_SPIKE = 0.2  # trunk lengths, besides what a foot can travel in a frame
_SPIKE_SECONDS = 0.07

_FOOT_SLACK = 0.2  # trunk lengths by which a heel or toe may lie further from its ankle than usual
_HOP, _LONGEST_HOP = 0.35, 2.0  # trunk lengths; s
_HEAD = ("face", "head", "eye", "ear", "mouth")


def in_trunks(points: np.ndarray, skeleton: Skeleton) -> tuple[np.ndarray, float]:
    """A copy of (T, J, D) in lengths of its trunk, which all mending takes; and that length."""
    trunk = _usual(trunk_lengths(points, skeleton))
    return points / trunk, trunk


def mend(
    points: np.ndarray,
    skeleton: Skeleton,
    fps: float,
    log: Log,
    is_front: bool = False,
    format_1: bool = False,
) -> None:
    """What jumps or folds becomes NaN, and legs that were exchanged are put back."""
    found, legs = np.count_nonzero(seen(points)), pair(skeleton, "knee", "ankle")
    _drop_spikes(points, fps, skeleton.mirror)  # first, or a spike would pass for a swap or a misshapen body
    _drop_misshapen(points, skeleton)
    if not format_1:
        _drop_folded_joints(points, skeleton)
    before = points[:, legs].copy()
    (keep_to_their_sides if is_front else mend_leg_swaps)(points, skeleton, fps)
    if swapped := np.count_nonzero((np.abs(before - points[:, legs]) > 0).any(axis=(1, 2))):
        log.tell("mend", f"left and right legs are put back in {swapped} frames")
    _drop_spikes(points, fps)
    if (dropped := 1 - np.count_nonzero(seen(points)) / (found or 1)) > 0.005:
        log.tell("mend", f"{dropped:.0%} of its points jump or fold, and are replaced")


def feet_to_their_ankles(points: np.ndarray, skeleton: Skeleton) -> None:
    """In (T, J, D) of trunk lengths. A tracker may exchange heels or toes alone, or put both on one leg."""
    ankles = points[:, pair(skeleton, "ankle")]
    for joints in filter(None, (pair(skeleton, part) for part in FOOT)):
        own, crossed = (
            np.linalg.norm(points[:, order] - ankles, axis=-1) for order in (joints, joints[::-1])
        )
        if not np.isfinite(own).any():
            continue
        reach = np.nanmedian(own) + _FOOT_SLACK
        wrong = np.flatnonzero((own > reach).any(axis=1) & ~(crossed > reach).any(axis=1))
        points[wrong[:, None], joints] = points[wrong[:, None], joints[::-1]]
        astray = np.linalg.norm(points[:, joints] - ankles, axis=-1) > reach
        points[:, joints] = np.where(astray[..., None], np.nan, points[:, joints])


def drop_hops(points: np.ndarray, fps: float, log: Log) -> None:
    """Of (T, J, D) in trunk lengths, the frames in which the whole body is elsewhere, and then comes back."""
    frames = np.flatnonzero(seen(points).sum(axis=1) > points.shape[1] // 3)

    def moved(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        shifts = np.ma.masked_invalid(points[end] - points[start])
        return np.ma.median(shifts, axis=1).filled(0)

    if len(frames) < 3:
        return
    shifts, elapsed = moved(frames[:-1], frames[1:]), np.diff(frames)
    usual = median_filter(shifts / elapsed[:, None], (max(3, round(0.3 * fps) | 1), 1), mode="mirror")
    surprise = shifts - usual * elapsed[:, None]
    leaps = np.flatnonzero(np.linalg.norm(surprise, axis=1) > _HOP + elapsed / fps).tolist()
    while len(leaps) > 1:
        away, back = leaps.pop(0), leaps[0]
        pace = usual[max(away - 1, 0)] * (frames[back + 1] - frames[away])
        astray = np.linalg.norm(moved(frames[[away]], frames[[back + 1]])[0] - pace)
        seconds = (frames[back + 1] - frames[away]) / fps
        if seconds < _LONGEST_HOP and astray < _HOP + seconds:
            points[frames[away] + 1 : frames[back + 1]] = np.nan
            log.tell("mend", "frames in which the tracker went over to someone else are dropped")
            leaps.pop(0)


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


def _drop_folded_joints(points: np.ndarray, skeleton: Skeleton) -> None:
    """A shoulder or the neck may fold alone, or in a frame whose hips are not seen."""
    knees = bridged(middle(points, skeleton, "knee"))
    hips = knees + bridged(middle(points, skeleton, "hip") - knees)
    for joint in (*pair(skeleton, "shoulder"), *_named(skeleton, "thorax")):
        lengths = np.linalg.norm(points[:, joint] - hips, axis=-1)
        points[lengths < _BONE_RANGE[0] * _usual(lengths), joint] = np.nan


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


def filled(points: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Bridge each joint relative to the part that carries it, so that a hidden arm travels with the body."""
    knees = bridged(_steady_middle(points, skeleton, "knee"))
    hips = knees + bridged(_steady_middle(points, skeleton, "hip") - knees)
    shoulders = hips + bridged(_steady_middle(points, skeleton, "shoulder") - hips)
    whole = np.empty_like(points)
    for joint, name in enumerate(skeleton.joints):
        side, _, part = name.partition("_")
        if part in FOOT:
            carrier = whole[:, skeleton.index(f"{side}_ankle")]  # every skeleton lists the ankle first
        else:
            carrier = hips if name == "pelvis" or part in ("hip", "knee", "ankle") else shoulders
        track = points[:, joint]
        if not seen(track).any():
            track = carrier if part in FOOT else _stand_in(points, skeleton, joint, carrier)
        whole[:, joint] = carrier + bridged(track - carrier)
    return whole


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
    return carrier
