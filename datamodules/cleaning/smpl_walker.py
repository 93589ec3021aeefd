"""One person's SMPL parameters through the same steps as joints, which their body gives."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from zoo.errors import UnusableWalk
from zoo.motion.body import Body
from zoo.motion.walk import Walk

from ..readers.recording import Recording
from .bout import Bout
from .course import course_of, stitched
from .declared import Declared, Log
from .orientation import METRES, checked_smpl
from .smpl_records import parameters, to_y_up, unbroken
from .timing import Clock
from .walker import Walker


def smpl_walker_of(
    recording: Recording, rows: np.ndarray, clock: Clock, declared: Declared, blank: Walk, body: Body
) -> Walker:
    log, fps, units = Log(), clock.fps, declared.units or "m"
    pose, trans = parameters(recording.pose, recording.trans)
    first, trans = clock.spread(trans * METRES[units], rows)
    pose, trans, skipped, warning = unbroken(_spread(pose, rows, clock), trans.astype(np.float32), fps)
    if warning:
        log.warn("time", f"it {warning}")
    pose, trans = to_y_up(
        pose, trans, checked_smpl(pose, trans, fps, declared.up or recording.up, units, body), body
    )
    recorded = replace(blank, fps=fps, skeleton="smpl", pose=pose, trans=trans)
    whole = Bout(body.joints(pose, trans, "smpl24").astype(float), "smpl24", fps, first + skipped)
    course, poses, places = course_of([whole], log), [], []
    for bout in stitched(course.bouts):
        if np.linalg.det(bout.turn) < 0:  # an SMPL body cannot be left-handed
            raise UnusableWalk("it is not a walk: it goes backward")
        frames = slice(bout.first - whole.first, bout.first - whole.first + len(bout))
        poses.append(own := pose[frames].copy())
        if not np.array_equal(bout.turn, np.eye(3)):
            own[:, 0] = (
                Rotation.from_matrix(bout.turn) * Rotation.from_rotvec(own[:, 0].astype(float))
            ).as_rotvec()
        places.append(trans[frames] + (bout.joints[:, 0] - whole.joints[frames, 0]).astype(np.float32))
    walk = replace(
        recorded, pose=np.concatenate(poses), trans=np.concatenate(places), findings=course.findings
    )
    return Walker(walk, 1.0, course, [whole], log, lambda: (recorded, whole.seconds[0]))


def _spread(pose: np.ndarray, rows: np.ndarray, clock: Clock) -> np.ndarray:
    """An axis-angle can leap by a whole turn, so between ticks it takes the nearer frame's."""
    places = clock.spread(np.arange(len(pose), dtype=float), rows)[1]
    return np.where(
        np.isnan(places)[:, None, None], np.float32("nan"), pose[np.nan_to_num(places).round().astype(int)]
    )
