"""From a walk to its gait measures, at its own rate and from its own heels and toes."""

from dataclasses import replace

import numpy as np

from zoo.encoder import MEASURES
from zoo.encoding.data import Clips
from zoo.motion.body import Body
from zoo.motion.curves import stride_curves
from zoo.motion.measures import Gait, measure
from zoo.motion.skeletons import NAMED, SKELETONS, opposite
from zoo.motion.walk import Walk

from .augment import augmented
from .motion import Motion

_FEET = ("left_heel", "right_heel", "left_foot", "right_foot")


def gait_of(walk: Walk, body: Body, view: str = "original") -> Gait | None:
    """None if no bout allows the view."""
    motion, own = Motion.of(walk, body, NAMED), SKELETONS.get(walk.skeleton, SKELETONS["smpl24"]).joints
    views = (augmented(motion.part(frames), view, walk.digest) for frames in walk.bouts)
    absent = (*walk.findings.absent, *(joint for joint in _FEET if joint not in own))
    if view.split().count("mirror") % 2:
        absent = tuple(map(opposite, absent))
    bouts = [each.joints for each in views if each is not None]
    return measure(bouts, walk.fps, replace(walk.findings, absent=absent)) if bouts else None


def as_clip(gait: Gait, representation: str) -> Clips:
    """One clip of one frame, with NaN for what is empty."""
    frame = (
        [*gait.values.values(), gait.trunk, gait.leg] if representation == MEASURES else stride_curves(gait)
    )
    return Clips(np.array([[frame]], np.float32), np.ones((1, 1), dtype=bool))
