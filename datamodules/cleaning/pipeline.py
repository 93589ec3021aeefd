"""From a raw recording to a Walk: joints, time, axes, who, and then that person's steps in `walker.py`."""

import hashlib
from dataclasses import replace

import numpy as np

from zoo.errors import UnusableWalk, warn
from zoo.motion.body import Body
from zoo.motion.raw_frames import frame_digests, pose_digests
from zoo.motion.skeletons import SKELETONS
from zoo.motion.walk import Walk

from ..readers.recording import Recording
from ..video import weights
from .choosing import chosen, numbered_people, traces_of
from .declared import Declared, Log
from .landmarks import pair, seen
from .naming import with_skeleton
from .orientation import located
from .plausibility import check_pace, check_steps
from .smpl_walker import smpl_walker_of
from .telling import history_of
from .timing import Clock, clock_of
from .tracking import tracks_of
from .walker import Walker, walker_of


def cleaned(
    recording: Recording, declared: Declared, blank: Walk, body: Body, format_1: bool = False
) -> Walk:
    """`blank` has the walk's names and label. With `format_1`, a sound recording is not cut or levelled."""
    earlier = np.count_nonzero(recording.frame_numbers < (declared.start or 0))
    whole, raw, log = recording, recording.cut(declared.start, declared.end), Log()
    recording = raw
    if is_smpl := _is_smpl(recording, declared):
        recording = replace(recording, points=None)
    else:
        recording = with_skeleton(replace(recording, pose=None, trans=None), declared, log)
    clock = clock_of(recording, declared, log)
    if not is_smpl:
        recording = located(recording, declared, log)
    people = numbered_people(_tracks(recording, clock.fps), clock)

    def walker_in(rows: np.ndarray) -> Walker:
        if is_smpl:
            return smpl_walker_of(recording, rows, clock, declared, blank, body)
        return walker_of(recording, rows, clock, declared, blank)

    person, walker = chosen(people, walker_in, declared.person, log)
    log.extend(walker.log)
    check_steps(walker.course, log)
    swing = check_pace(walker.course, log)
    walk = walker.for_format_1(log) if format_1 else walker.walk
    history = history_of(walker, (clock.ticks.min() / clock.fps, (clock.ticks.max() + 1) / clock.fps), log)
    if len(people) > 1 and recording.points is not None:
        history = replace(history, traces=traces_of(recording.points, people, clock, person))
    for text in log.warnings:
        warn(f"walk {'/'.join(walk.key)}: {text}")
    rows = people[person - 1]
    history = replace(history, swing=swing, estimator=recording.estimator, rows=earlier + rows)
    history = replace(
        history,
        missing=_missing(recording, rows, clock, walker),
        frame_digests=_digests(raw, is_smpl, rows),
        recording=hashlib.sha256(_digests(whole, is_smpl, slice(None)).tobytes()).hexdigest(),
    )
    return replace(walk, history=history)


def _digests(raw: Recording, is_smpl: bool, rows: np.ndarray | slice) -> np.ndarray:
    """Of points only x and y count, so that a copy without its confidences is recognised."""
    return (
        pose_digests(np.asarray(raw.pose)[rows])
        if is_smpl
        else frame_digests(np.asarray(raw.points)[rows][..., :2])
    )


def _missing(recording: Recording, rows: np.ndarray, clock: Clock, walker: Walker) -> float:
    if recording.points is None:
        return 0.0
    joints = pair(SKELETONS[str(recording.skeleton)], "hip", "knee", "ankle")
    firsts = [bout.first for bout in walker.course.bouts]
    ends = [bout.first + len(bout) for bout in walker.course.bouts]
    used = rows[
        np.searchsorted(firsts, clock.ticks[rows], "right")
        > np.searchsorted(ends, clock.ticks[rows], "right")
    ]
    return float(
        max(
            0,
            1
            - seen(recording.points[used][:, joints]).mean(axis=1).sum() / sum(map(len, walker.course.bouts)),
        )
    )


def _is_smpl(recording: Recording, declared: Declared) -> bool:
    is_smpl = (declared.skeleton or (None if declared.names else recording.skeleton)) == "smpl"
    if is_smpl and recording.pose is None:
        raise UnusableWalk("the skeleton 'smpl' means pose and trans; for SMPL's joints, write 'smpl22'")
    if not is_smpl and recording.points is None:
        raise UnusableWalk(f"it holds SMPL parameters, so its skeleton is 'smpl', not '{declared.skeleton}'")
    return is_smpl


def _tracks(recording: Recording, fps: float) -> list[np.ndarray]:
    frames, points, people = recording.frame_numbers, recording.points, recording.people
    if people is None:
        if points is None:
            return [np.arange(len(frames))]
        return tracks_of(points, frames, fps, is_chosen=recording.estimator != weights.NAME)
    shown = np.ones(len(frames), dtype=bool) if points is None else seen(points).any(axis=1)
    return [np.flatnonzero(shown & (people == each)) for each in np.unique(people[shown])]
