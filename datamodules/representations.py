"""The inputs that an encoder can declare."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from zoo.data import Clips
from zoo.encoder import Input
from zoo.errors import require
from zoo.motion.skeletons import SKELETONS

from .clips import cut, fit_to_box
from .motion import Motion


@dataclass(frozen=True)
class Representation:
    """How to make clips, from which joints, and what a walk must hold: "2D" at least, "3D" or "SMPL"."""

    make: Callable[[Motion, Input], Clips]
    skeleton: str = "h36m17"
    needs: str = "2D"


def side_view(motion: Motion, wanted: Input) -> Clips:
    """(K, T, 17, 3): forward, down and a confidence, each clip fitted to [-1, 1]."""
    points = cut(_in_order(motion, wanted)[..., [2, 1]] * [1, -1], wanted.frames)
    confidence = np.broadcast_to(points.mask[:, :, None, None], (*points.x.shape[:3], 1))
    return Clips(np.concatenate([fit_to_box(points), confidence], axis=-1), points.mask)


def joints(motion: Motion, wanted: Input) -> Clips:
    """(K, T, 17, 3): world positions in metres."""
    return cut(_in_order(motion, wanted), wanted.frames)


def side_motion(motion: Motion, wanted: Input) -> Clips:
    """(K, T, 17, 2): metres forward of and above the pelvis; row 0 holds the pelvis's velocity in m/s."""
    points = _in_order(motion, wanted)[..., [2, 1]]
    relative = points - points[:, :1]
    if len(points) > 1:
        relative[:, 0] = np.gradient(points[:, 0], axis=0) * motion.fps
    return cut(relative, wanted.frames)


def _in_order(motion: Motion, wanted: Input) -> np.ndarray:
    """The joints (T, J, 3). Swapping exchanges left and right joints, and leaves their coordinates alone."""
    require("joint_order", wanted.joint_order, ("ordinary", "swapped"))
    swapped = wanted.joint_order == "swapped"
    return motion.joints[:, SKELETONS[motion.skeleton].mirror] if swapped else motion.joints


REPRESENTATIONS = {
    "side_view": Representation(side_view),
    "side_motion": Representation(side_motion),
    "joints": Representation(joints),
    "joints_3d": Representation(joints, needs="3D"),
}
