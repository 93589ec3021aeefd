"""Places on a body, in recordings where NaN marks a joint that was not seen."""

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.skeletons import SIDES, Skeleton

FOOT = ("foot", "heel", "small_toe")
FOOT_SPEED = 6.0  # trunk lengths a second, in a brisk swing


def pair(skeleton: Skeleton, *parts: str) -> list[int]:
    """The left and then the right joint of each of these parts that the skeleton has."""
    names = (f"{side}_{part}" for part in parts for side in SIDES)
    return [skeleton.index(name) for name in names if name in skeleton.joints]


def middle(points: np.ndarray, skeleton: Skeleton, part: str) -> np.ndarray:
    """(T, D) between the two sides of a part, or the one side that is seen."""
    left, right = (points[:, joint] for joint in pair(skeleton, part))
    return (np.where(np.isnan(left), right, left) + np.where(np.isnan(right), left, right)) / 2


def trunk_lengths(points: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """(T,) from hips to shoulders: the unit of every tolerance, so that pixels and metres are alike."""
    return np.linalg.norm(middle(points, skeleton, "shoulder") - middle(points, skeleton, "hip"), axis=-1)


def seen(points: np.ndarray) -> np.ndarray:
    return ~np.isnan(points[..., 0])


def bridged(track: np.ndarray) -> np.ndarray:
    """(T, D) with straight lines across its gaps, held still before its first value and after its last."""
    known = np.flatnonzero(seen(track))
    if len(known) in (0, len(track)):
        return track
    return np.stack([np.interp(np.arange(len(track)), known, values) for values in track[known].T], axis=1)


def standing_length(points: np.ndarray, skeleton: Skeleton) -> float:
    """Shank, thigh and trunk, end to end."""
    hips, knees, ankles = (points[:, pair(skeleton, part)] for part in ("hip", "knee", "ankle"))
    bones = (np.linalg.norm(hips - knees, axis=-1), np.linalg.norm(knees - ankles, axis=-1))
    known = [lengths[lengths > 0] for lengths in (*bones, trunk_lengths(points, skeleton))]
    if not all(map(len, known)):
        raise UnusableWalk("no frame shows a whole leg and the trunk")
    return float(sum(map(np.median, known)))
