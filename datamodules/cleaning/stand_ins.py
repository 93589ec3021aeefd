"""A plain body in place of the parts that were not recorded, so that the rest can be cleaned and measured."""

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.history import Findings
from zoo.motion.skeletons import SIDES, Skeleton

from .landmarks import middle, pair, seen

_TRUNK, _UPPER_ARM, _FOREARM, _NECK = 0.6, 0.36, 0.3, 0.22  # leg lengths
_LEAST_SEEN = 0.5  # of the frames that show the legs, for a joint's movement to be measured
_LIMBS = ("knee", "heel", "foot", "shoulder", "elbow", "wrist")


def with_stand_ins(points: np.ndarray, skeleton: Skeleton) -> tuple[np.ndarray, Findings]:
    """(T, J, D) in any axes, and what was seen too seldom. One with a twin is left to that."""
    legs = middle(points, skeleton, "hip") - middle(points, skeleton, "ankle")
    shown = seen(legs) & np.any(legs != 0, axis=1)
    if not shown.any():
        raise UnusableWalk("no frame shows a person from hips to ankles")
    share = dict(zip(skeleton.joints, seen(points[shown]).mean(axis=0), strict=True))
    absent = [n for n in skeleton.joints if n.partition("_")[2] in _LIMBS and share[n] < _LEAST_SEEN]
    if max(share["left_shoulder"], share["right_shoulder"], share.get("thorax", 0)) < 0.25:
        absent.append("thorax")
    up, points = np.median(legs[shown], axis=0), points.copy()
    up *= np.quantile(np.linalg.norm(legs[shown], axis=1), 0.9) / max(float(np.linalg.norm(up)), 1e-12)

    missing = ["upper body"] * ("thorax" in absent)

    def fill(part: str, places: np.ndarray, least: float = 1e-9) -> np.ndarray:
        if max(share[f"{side}_{part}"] for side in SIDES) < least:
            missing.append(f"{part}s")
            points[:, pair(skeleton, part)] = places
        return points[:, pair(skeleton, part)]

    hips, ankles = points[:, pair(skeleton, "hip")], points[:, pair(skeleton, "ankle")]
    fill("knee", (hips + ankles) / 2)
    trunks = np.broadcast_to(_TRUNK * up, legs.shape)
    if share.get("thorax", 0) >= 0.25:
        trunks = points[:, skeleton.index("thorax")] - middle(points, skeleton, "hip")
    shoulders = fill("shoulder", hips + trunks[:, None], least=0.25)
    fill("wrist", fill("elbow", shoulders - _UPPER_ARM * up) - _FOREARM * up)
    head = [joint for joint, name in enumerate(skeleton.joints) if name.startswith(("face", "head", "neck"))]
    if not any(
        share[name]
        for name in skeleton.joints
        if name.endswith(("face", "head", "top", "base", "eye", "ear"))
    ):
        points[:, head] = (middle(points, skeleton, "shoulder") + _NECK * up)[:, None]
    return points, Findings(absent=tuple(absent), missing_part=next(iter(missing), None))
