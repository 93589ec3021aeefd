"""From tracked joints, with all their faults, to one unbroken stretch of walking."""

import numpy as np
from scipy.ndimage import median_filter

from zoo.errors import UnusableWalk, warn
from zoo.motion.skeletons import Skeleton

from .landmarks import FOOT, bridged, middle, pair, seen, trunk_lengths
from .leg_swaps import mend_leg_swaps
from .smpl_records import MAX_GAP_SECONDS, MIN_SECONDS

# Distances are in trunk lengths.
_TRUNK_RANGE = (0.6, 1.5)
_REACH = 3.0  # from the hips to any joint
_SPIKE = 0.2
_SPIKE_SECONDS = 0.07
_SPEED = 6.0  # a second: a brisk swinging foot
_HALF_STRIDE = 0.8

_HEAD = ("face", "head", "eye", "ear", "mouth")


def clean(points: np.ndarray, skeleton: Skeleton, fps: float, walk: str) -> np.ndarray:
    """(T, J, D) with NaN where a joint was not seen, to finite (T', J, D). `walk` names it in warnings."""
    _require_length(len(points), fps, "it has")
    points = points.copy()
    lengths = trunk_lengths(points, skeleton)
    trunk = float(np.median(lengths[lengths > 0]))
    glimpsed = seen(points).any(axis=1)
    _drop_misshapen(points, skeleton, trunk)
    mend_leg_swaps(points, skeleton, fps, trunk)
    _drop_spikes(points, fps, trunk)
    frames = _whole_frames(points, skeleton)
    if points.shape[-1] == 2:
        frames = _clear_of_edges(points, skeleton, frames, glimpsed, trunk)
    frames = _longest_stretch(middle(points, skeleton, "hip") / trunk, frames, fps, walk)
    return _filled(points[frames[0] : frames[-1] + 1], skeleton)


def _require_length(count: int, fps: float, what: str) -> None:
    if count < max(2, MIN_SECONDS * fps):
        frames = "1 frame" if count == 1 else f"{count} frames"
        raise UnusableWalk(f"too short: {what} {frames} at {fps:g} fps, and a walk needs {MIN_SECONDS} s")


def _drop_misshapen(points: np.ndarray, skeleton: Skeleton, trunk: float) -> None:
    size = trunk_lengths(points, skeleton) / trunk
    points[(size < _TRUNK_RANGE[0]) | (size > _TRUNK_RANGE[1])] = np.nan
    hips = middle(points, skeleton, "hip")
    points[np.linalg.norm(points - hips[:, None], axis=-1) > _REACH * trunk] = np.nan


def _drop_spikes(points: np.ndarray, fps: float, trunk: float) -> None:
    """A running median follows any steady movement, so what strays far from it has jumped."""
    window = 2 * int(np.clip(round(_SPIKE_SECONDS * fps), 1, 20)) + 1
    for track in points.swapaxes(0, 1):
        usual = [median_filter(values, window, mode="mirror") for values in np.nan_to_num(bridged(track)).T]
        strayed = np.linalg.norm(track - np.transpose(usual), axis=1)
        track[strayed > (_SPIKE + _SPEED / fps) * trunk] = np.nan


def _whole_frames(points: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """The frames that show the trunk and both legs. From the side, an arm or the face is often hidden."""
    legs = seen(points[:, pair(skeleton, "knee", "ankle")]).all(axis=1)
    frames = np.flatnonzero(legs & (trunk_lengths(points, skeleton) > 0))
    # A video may run for long before the person enters and after they leave.
    span = frames[-1] - frames[0] + 1 if points.shape[-1] == 2 and len(frames) else len(points)
    if 2 * len(frames) < span:
        raise UnusableWalk(f"the trunk or a leg is missing in {span - len(frames)} of {span} frames")
    return frames


def _clear_of_edges(
    points: np.ndarray, skeleton: Skeleton, frames: np.ndarray, glimpsed: np.ndarray, trunk: float
) -> np.ndarray:
    """Less the first and last half stride of someone who is seen to enter or leave the picture.

    There a tracker puts a leg that is out of sight on the edge, or on the other leg.
    """
    x = points[..., 0] / trunk
    hips = middle(points, skeleton, "hip")[frames, 0] / trunk
    if abs(hips[-1] - hips[0]) < 4 * _HALF_STRIDE:
        return frames
    if hips[-1] < hips[0]:
        x, hips = -x, -hips
    first, last = 0, len(frames)
    if glimpsed[: frames[0]].sum() > 1:
        first = int(np.argmax(hips > np.nanmin(x[: frames[0] + 1]) + _HALF_STRIDE))
    if glimpsed[frames[-1] + 1 :].sum() > 1:
        last -= int(np.argmax(hips[::-1] < np.nanmax(x[frames[-1] :]) - _HALF_STRIDE))
    return frames[first:last] if first < last else frames


def _longest_stretch(hips: np.ndarray, frames: np.ndarray, fps: float, walk: str) -> np.ndarray:
    """A stretch ends at a long gap, or where the hips leap: the tracker has gone over to someone else."""
    steps = np.diff(frames)
    leaps = np.linalg.norm(np.diff(hips[frames], axis=0), axis=1) > 1 + _SPEED * steps / fps
    kept = max(np.split(frames, 1 + np.flatnonzero(leaps | (steps - 1 > MAX_GAP_SECONDS * fps))), key=len)
    _require_length(kept[-1] - kept[0] + 1, fps, "its longest stretch with the whole person has")
    if len(frames) - len(kept) > MIN_SECONDS * fps:
        warn(
            f"walk {walk} has a jump, or a gap of over {MAX_GAP_SECONDS} s; "
            f"only frames {kept[0]} to {kept[-1]} of its {len(hips)} are used"
        )
    return kept


def _filled(points: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Bridge each joint relative to the part that carries it, so that a hidden arm travels with the body."""
    hips = bridged(middle(points, skeleton, "hip"))
    shoulders = hips + bridged(middle(points, skeleton, "shoulder") - hips)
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
        filled[:, joint] = np.where(np.isnan(track), carrier + bridged(track - carrier), track)
    return filled


def _stand_in(points: np.ndarray, skeleton: Skeleton, joint: int, carrier: np.ndarray) -> np.ndarray:
    """For a joint that is never seen: its twin on the other side, or else the nearest thing that is."""
    name = skeleton.joints[joint]
    others = [skeleton.mirror[joint]]
    if name in ("pelvis", "thorax"):
        return carrier
    if _on_head(name):
        others += [other for other, title in enumerate(skeleton.joints) if _on_head(title)]
    elif name.endswith(("hand", "index", "thumb", "pinky")):
        others += pair(skeleton, "wrist")[:: 1 if name.startswith("left") else -1]
    for other in others:
        if seen(points[:, other]).any():
            return points[:, other]
    raise UnusableWalk(f"the {name.removeprefix('left_').removeprefix('right_')} is never seen")


def _on_head(name: str) -> bool:
    return any(word in _HEAD for word in name.split("_"))
