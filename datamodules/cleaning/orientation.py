"""From a file's own axes and units to the zoo's, naming the cause when they are declared wrongly."""

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.axes import rotation_to_y_up
from zoo.motion.body import Body
from zoo.motion.skeletons import SKELETONS, Skeleton

from .landmarks import middle, pair, seen, trunk_lengths

AXES = ("x", "y", "z", "-x", "-y", "-z")
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}

_LEAST_CONFIDENCE = 0.1
_MOST_CONFIDENCE = 1.25  # heat-map scores can pass 1 a little
_TRUNK_METRES = (0.15, 1.2)  # from a toddler to well past a giant, yet within a factor of ten
_FASTEST_METRES_A_SECOND = 8.0
_FARTHEST = 1e9  # beyond this a coordinate is a tracker's mark for "not found"


def in_picture(saved: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Image x, y and perhaps a confidence (T, J, 2 or 3) to (T, J, 2), NaN where a joint was not seen."""
    points = _found(saved[..., :2], skeleton)
    if saved.shape[-1] == 3:
        confidence = saved[..., 2]
        scores = confidence[seen(points)]
        if np.count_nonzero((scores < 0) | (scores > _MOST_CONFIDENCE)) > 0.02 * len(scores):
            raise UnusableWalk("its third values are not confidences from 0 to 1; 3D joints need `up`")
        points[~(confidence >= _LEAST_CONFIDENCE)] = np.nan
    if (up := _up_axis(points, skeleton)) != "-y":
        raise UnusableWalk(
            f"the head points along {up}, but in a picture y runs down; "
            "turn the keypoints upright or, for 3D joints, give `up`"
        )
    return points


def in_world(saved: np.ndarray, skeleton: Skeleton, up: str, units: str) -> np.ndarray:
    """(T, J, 3) as declared to metres with y up, NaN where a joint was not seen."""
    if saved.shape[-1] == 2:
        raise UnusableWalk("it holds 2D keypoints, so `up` must be empty")
    points = _found(saved, skeleton)
    _check_up(points, skeleton, up, picture=_has_confidences(points))
    trunk = float(np.nanmedian(trunk_lengths(points, skeleton)))
    fitting = [name for name, size in METRES.items() if _TRUNK_METRES[0] < trunk * size < _TRUNK_METRES[1]]
    if units not in fitting:
        advice = f"set units to {fitting[0]}" if fitting else "convert it to m, cm or mm"
        raise UnusableWalk(f"with units {units} its trunk is {trunk * METRES[units]:.3g} m long; {advice}")
    return points @ rotation_to_y_up(up).T * METRES[units]


def check_smpl(pose: np.ndarray, trans: np.ndarray, fps: float, up: str, units: str, body: Body) -> None:
    """Refuse clean parameters, with `trans` in metres, that lie down or fly."""
    sample = slice(None, None, max(1, len(pose) // 32))
    _check_up(body.joints(pose[sample], np.zeros_like(trans[sample]), "smpl24"), SKELETONS["smpl24"], up)
    lag = min(len(trans) - 1, round(fps / 2))
    speed = np.median(np.linalg.norm(trans[lag:].astype(float) - trans[:-lag], axis=1)) * fps / lag
    if speed > _FASTEST_METRES_A_SECOND:
        raise UnusableWalk(f"with units {units} it travels at {speed:.0f} m/s; check units (cm, mm) and fps")


def towards_plus_x(points: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """A clean (T, J, 2), mirrored if need be. That is the view from the other side, so left stays left."""
    x = middle(points, skeleton, "hip")[:, 0] / np.median(trunk_lengths(points, skeleton))
    forward = x[-1] - x[0]
    if abs(forward) < 1:  # on a treadmill, go by the way that the knees bend
        hips, knees, ankles = (points[:, pair(skeleton, part), 0] for part in ("hip", "knee", "ankle"))
        forward = np.mean(knees - (hips + ankles) / 2)
    return points if forward >= 0 else points * [-1, 1]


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


def _check_up(points: np.ndarray, skeleton: Skeleton, declared: str, picture: bool = False) -> None:
    up = _up_axis(points, skeleton)
    if picture and up == "-y":
        raise UnusableWalk("it holds pixels and confidences, not 3D joints, so `up` must be empty")
    if up != declared:
        raise UnusableWalk(f"it is read with {declared} up, but the body stands along {up}; set up to {up}")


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
