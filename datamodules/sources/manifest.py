"""A user's own recordings, listed in `walks.csv`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from zoo.errors import UnusableWalk, ZooError, warn
from zoo.motion.body import Body
from zoo.motion.skeletons import SKELETONS
from zoo.motion.walk import Recordings, Skipped, Walk

from ..cleaning.joints import clean
from ..cleaning.orientation import METRES, check_smpl, in_picture, in_world, towards_plus_x
from ..cleaning.smpl_records import smpl_walk, to_y_up
from ..cleaning.timing import require_rate
from ..readers.recording_files import Recording, read_recording
from .manifest_table import Row, read_rows


def read_manifest(path: str | Path, body: Body) -> Recordings:
    """The walks of a manifest; `path` is the table, or the folder that holds `walks.csv`."""
    table = Path(path).expanduser()
    if table.is_dir():
        table /= "walks.csv"
    recordings = Recordings()
    for row in read_rows(table):
        try:
            recordings.walks.append(_walk(row, table, body))
        except UnusableWalk as problem:
            recordings.skipped.append(Skipped(row.cohort, row.subject, row.walk, f"{row.path}: {problem}"))
    if not recordings.walks:
        raise ZooError(f"{table}: no walk can be used; the first is {recordings.skipped[0].reason}")
    return recordings


def _walk(row: Row, table: Path, body: Body) -> Walk:
    recording = read_recording(table.parent / row.path).cut(row.start, row.end)
    skeleton = row.skeleton or recording.skeleton
    fps = recording.fps if row.fps is None else row.fps
    if skeleton is None or fps is None:
        column = "skeleton" if skeleton is None else "fps"
        raise ZooError(f"{table}, row {row.number}: {column} is needed, as {row.path} does not hold it")
    require_rate(fps)
    if recording.fps and abs(fps - recording.fps) > 0.02 * fps:
        warn(f"{table}, row {row.number}: fps {fps:g} is used, though {row.path} says {recording.fps:g}")
    if skeleton == "smpl":
        return _smpl_walk(row, recording, fps, body)
    joints = _clean_joints(row, recording, skeleton, fps).astype(np.float32, order="C")
    return Walk(row.cohort, row.subject, row.walk, row.visit, fps, skeleton, row.label, joints)


def _smpl_walk(row: Row, recording: Recording, fps: float, body: Body) -> Walk:
    if recording.pose is None or recording.trans is None:
        raise UnusableWalk("the skeleton 'smpl' means pose and trans; for SMPL's joints, write 'smpl22'")
    walk = smpl_walk(
        cohort=row.cohort,
        subject=row.subject,
        name=row.walk,
        visit=row.visit,
        label=row.label,
        fps=fps,
        pose=recording.pose,
        trans=recording.trans * METRES[row.units],
    )
    assert walk.pose is not None and walk.trans is not None
    up = row.up or recording.up
    check_smpl(walk.pose, walk.trans, fps, up, row.units, body)
    pose, trans = to_y_up(walk.pose, walk.trans, up, body)
    return replace(walk, pose=pose, trans=trans)


def _clean_joints(row: Row, recording: Recording, name: str, fps: float) -> np.ndarray:
    skeleton, points = SKELETONS[name], recording.joints
    if points is None:
        raise UnusableWalk(f"it holds SMPL parameters, so its skeleton is 'smpl', not '{name}'")
    if points.shape[1:] not in ((len(skeleton.joints), 2), (len(skeleton.joints), 3)):
        raise UnusableWalk(
            f"it has the shape {points.shape}, but {name} needs (frames, {len(skeleton.joints)}, 2 or 3)"
        )
    walk = "/".join((row.cohort, row.subject, row.walk))
    if row.up:
        return clean(in_world(points, skeleton, row.up, row.units), skeleton, fps, walk)
    return towards_plus_x(clean(in_picture(points, skeleton), skeleton, fps, walk), skeleton)
