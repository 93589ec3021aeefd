"""From a file's own axes and units to the zoo's, naming the cause when they are declared wrongly."""

from dataclasses import replace

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.axes import rotation_to_y_up
from zoo.motion.body import Body
from zoo.motion.skeletons import SKELETONS, Skeleton

from ..readers.recording import Recording
from .declared import Declared, Log, Undeclared
from .landmarks import middle, pair, seen, standing_length, trunk_lengths

AXES = ("x", "y", "z", "-x", "-y", "-z")
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
STANDING_SHARE = 0.779  # of a stature, from the ankle to the shoulder (Winter, 2009)

_LEAST_CONFIDENCE = 0.1
_MOST_CONFIDENCE = 1.25  # heat-map scores can pass 1 a little
_TRUNK_METRES = (0.15, 1.2)  # from a toddler to well past a giant, yet within a factor of ten
_STATURES, _STANDARD_STATURE = (1.0, 2.2), 1.7  # m, for a file that states no unit
_FASTEST_METRES_A_SECOND = 8.0
_FARTHEST = 1e9  # beyond this a coordinate is a tracker's mark for "not found"


def located(recording: Recording, declared: Declared, log: Log) -> Recording:
    """Its points become (N, J, 2) in a picture or (N, J, 3) in space, NaN where a joint was not seen."""
    saved, skeleton = recording.points, SKELETONS[str(recording.skeleton)]
    assert saved is not None
    is_3d = _is_3d(recording, declared, skeleton)
    points = _found(saved[..., : 2 + is_3d], skeleton)
    has_depth = is_3d or recording.is_3d or saved.shape[-1] == 4 or _has_false_depth(recording, points)
    if saved.shape[-1] == 3 + has_depth:
        points[~(_confidences(saved[..., -1], points, skeleton, log) >= _LEAST_CONFIDENCE)] = np.nan
    elif is_3d and declared.up and _has_confidences(points) and _up_axis(points, skeleton) == "-y":
        raise UnusableWalk("it holds pixels and confidences, not 3D joints, so `up` must be empty")
    if not is_3d and _is_unit_square(points):
        width, height = (
            (declared.width, declared.height) if declared.width else recording.size or (None, None)
        )
        if not width or not height:
            raise Undeclared("width", "height", why="its coordinates run from 0 to 1 of a picture")
        points *= [width, height]
        log.tell("axes", f"its coordinates are scaled to a picture of {width:g} × {height:g}")
    return replace(recording, points=points, is_3d=is_3d)


def check_upright(points: np.ndarray, skeleton: Skeleton) -> None:
    """Of one person in a picture, (T, J, 2)."""
    if (up := _up_axis(points, skeleton)) != "-y":
        raise UnusableWalk(
            f"the head points along {up}, but in a picture y runs down; "
            "turn the keypoints upright or, for 3D joints, give `up`"
        )


def in_world(points: np.ndarray, recording: Recording, declared: Declared, log: Log) -> np.ndarray:
    """One person's (T, J, 3), as the file has them, in metres with y up."""
    skeleton = SKELETONS[str(recording.skeleton)]
    up = _check_up(points, skeleton, declared.up)
    if not declared.up and up != "y":
        log.tell("axes", f"the body stands along {up}")
    return points @ rotation_to_y_up(up).T * _metres(points, skeleton, recording, declared, log)


def stands(sample: np.ndarray, skeleton: Skeleton) -> bool:
    """Whether saved values (T, J, 2 or 3) can be this skeleton's."""
    try:
        return bool(_up_axis(_found(sample[:, : len(skeleton.joints)], skeleton), skeleton))
    except UnusableWalk:
        return False


def _is_3d(recording: Recording, declared: Declared, skeleton: Skeleton) -> bool:
    assert recording.points is not None
    if declared.up and (recording.points.shape[-1] == 2 or recording.is_3d is False):
        raise UnusableWalk("it holds 2D keypoints, so `up` must be empty")
    if recording.points.shape[-1] == 2 or recording.is_3d is False:
        return False
    if recording.skeleton != "mediapipe33":
        return bool(declared.up or recording.is_3d)
    # Its world landmarks lie about the hips. In its picture landmarks, z is no usable depth.
    picture = _found(recording.points[..., :2], skeleton)
    hips = middle(picture, skeleton, "hip")
    is_centred = np.any(seen(hips)) and np.quantile(np.abs(hips[seen(hips)]), 0.9) < 0.05
    return bool(is_centred or (declared.up and not _is_unit_square(picture)))


def _has_false_depth(recording: Recording, picture: np.ndarray) -> bool:
    assert recording.points is not None
    is_negative = recording.points[..., -1][seen(picture)] < 0
    return recording.skeleton == "mediapipe33" and is_negative.sum() > 0.02 * len(is_negative)


def _is_unit_square(picture: np.ndarray) -> bool:
    """An estimator also places joints a little outside the picture."""
    found = picture[seen(picture)]
    return bool(len(found) and np.quantile(found, 0.02) > -0.25 and np.quantile(found, 0.98) < 1.25)


def _confidences(scores: np.ndarray, points: np.ndarray, skeleton: Skeleton, log: Log) -> np.ndarray:
    """(N, J) from 0 to about 1. Some estimators score up to a few, and some in per cent."""
    given = scores[seen(points) & np.isfinite(scores)]
    if np.count_nonzero((given < 0) | (given > _MOST_CONFIDENCE)) <= 0.02 * len(given):
        return scores
    low, high = np.quantile(given, [0.02, 0.98])
    trunks = trunk_lengths(points, skeleton)
    is_picture = _is_unit_square(points) or (np.any(trunks > 0) and np.nanmedian(trunks) > 10)
    if low < 0 or high > 100 or not (is_picture or points.shape[-1] == 3):
        raise UnusableWalk("its third values are not confidences from 0 to 1; 3D joints need `up`")
    log.tell("axes", f"its scores run to {high:.3g}, and are scaled to 1")
    return scores / high


def _metres(
    points: np.ndarray, skeleton: Skeleton, recording: Recording, declared: Declared, log: Log
) -> float:
    """In one of its units."""
    units = declared.units or (recording.units if recording.units in METRES else None)
    if units is None and recording.finds_scale:
        stature = standing_length(points, skeleton) / STANDING_SHARE
        for name, size in METRES.items():
            if _STATURES[0] < stature * size < _STATURES[1] and not declared.stature:
                log.tell(
                    "axes", f"its unit is taken to be {name}, which makes it {stature * size:.2f} m tall"
                )
                return size
        log.tell(
            "axes", f"it has no unit, and is scaled to a stature of {declared.stature or _STANDARD_STATURE} m"
        )
        return (declared.stature or _STANDARD_STATURE) / stature
    units, trunk = units or "m", float(np.nanmedian(trunk_lengths(points, skeleton)))
    fitting = [name for name, size in METRES.items() if _TRUNK_METRES[0] < trunk * size < _TRUNK_METRES[1]]
    if units not in fitting:
        advice = f"set units to {fitting[0]}" if fitting else "convert it to m, cm or mm"
        raise UnusableWalk(f"with units {units} its trunk is {trunk * METRES[units]:.3g} m long; {advice}")
    return METRES[units]


def checked_smpl(
    pose: np.ndarray, trans: np.ndarray, fps: float, up: str | None, units: str, body: Body
) -> str:
    """The vertical axis of clean parameters, with `trans` in metres. Any that lie or fly are refused."""
    sample = slice(None, None, max(1, len(pose) // 32))
    up = _check_up(body.joints(pose[sample], np.zeros_like(trans[sample]), "smpl24"), SKELETONS["smpl24"], up)
    lag = min(len(trans) - 1, round(fps / 2))
    speed = np.median(np.linalg.norm(trans[lag:].astype(float) - trans[:-lag], axis=1)) * fps / lag
    if speed > _FASTEST_METRES_A_SECOND:
        raise UnusableWalk(f"with units {units} it travels at {speed:.0f} m/s; check units (cm, mm) and fps")
    return up


def _found(saved: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Trackers mark a lost joint with zeros, but the pelvis of a centred body is at zero by right."""
    with np.errstate(invalid="ignore"):
        points = saved.astype(np.float64, order="C")
    zero = (points == 0).all(axis=-1)
    if "pelvis" in skeleton.joints:
        zero[:, skeleton.index("pelvis")] &= zero[:, pair(skeleton, "hip")].any(axis=1)
    points[zero | ~(np.abs(points) < _FARTHEST).all(axis=-1)] = np.nan
    return points


def _has_confidences(points: np.ndarray) -> bool:
    x, _, third = points[seen(points)].T
    return bool(len(x) and third.min() >= 0 and third.max() <= _MOST_CONFIDENCE and np.ptp(x) > 100)


def _check_up(points: np.ndarray, skeleton: Skeleton, declared: str | None) -> str:
    up = _up_axis(points, skeleton)
    if declared not in (None, up):
        raise UnusableWalk(f"it is read with {declared} up, but the body stands along {up}; set up to {up}")
    return up


def _up_axis(points: np.ndarray, skeleton: Skeleton) -> str:
    """The axis nearest to the line from ankles to shoulders, which even a deep stoop leaves upright."""
    lines = middle(points, skeleton, "shoulder") - middle(points, skeleton, "ankle")
    lines = lines[seen(lines) & (trunk_lengths(points, skeleton) > 0)]
    if not len(lines):
        raise UnusableWalk("no frame shows a person from shoulders to ankles")
    line = np.median(lines, axis=0)
    for lower, upper in (("ankle", "knee"), ("knee", "hip")):
        rises = (points[:, pair(skeleton, upper)] - points[:, pair(skeleton, lower)]) @ line
        if any(np.median(rise) <= 0.05 * line @ line for rise in _known_columns(rises)):
            raise UnusableWalk(f"a {upper} is not above its {lower}; are the joints of another skeleton?")
    axis = np.abs(line).argmax()
    return AXES[axis + 3 * (line[axis] < 0)]


def _known_columns(values: np.ndarray) -> list[np.ndarray]:
    return [column[~np.isnan(column)] for column in values.T if not np.isnan(column).all()]
