"""One tracked person's points, through every step, to the joints of a Walk."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.history import STANDARD_TRUNK, Doubt, Findings
from zoo.motion.skeletons import SKELETONS
from zoo.motion.walk import Walk

from ..readers.recording import Recording
from . import view
from .alternation import take_turns
from .bout import Bout
from .course import Course, course_of, stitched
from .declared import Declared, Log
from .format_1 import as_format_1, fault_of
from .gaps import fill_long_gaps
from .landmarks import seen, standing_length, trunk_lengths
from .mending import drop_hops, feet_to_their_ankles, filled, in_trunks, mend
from .orientation import STANDING_SHARE, check_upright, in_world
from .plausibility import has_rhythm
from .stand_ins import with_stand_ins
from .timing import MIN_SECONDS, Clock, require_length
from .trimming import stretches, whole_frames

_SHORTEST_TRUNK, _USUAL_TRUNK = 0.47, 0.6  # leg lengths
_SAME_SIZE = 0.2  # the share by which one person's stretches may differ
_FASTEST = 2.5  # m/s, unseen between two stretches


@dataclass
class Walker:
    """One person's `walk`, and how it came about. `size` is their leg in the recording's own units.

    `as_recorded` gives the walk as format 1 cleaned it, with its start in the file, unless it refused to.
    """

    walk: Walk
    size: float
    course: Course
    stretches: list[Bout]
    log: Log
    as_recorded: Callable[[], tuple[Walk, float] | None]

    def for_format_1(self, log: Log) -> Walk:
        """A model keeps the cleaning that it was fitted on, wherever that was sound."""
        if self.walk.findings.is_front or (known := self.as_recorded()) is None:
            return self.walk
        walk, start = known
        if fault := fault_of(self.course, start, start + walk.n_frames / walk.fps):
            log.warn("model", f"{fault}, and is corrected; this model's own walks were not, so fit it again")
        return self.walk if fault else walk


def walker_of(
    recording: Recording, rows: np.ndarray, clock: Clock, declared: Declared, blank: Walk
) -> Walker:
    """Of the person in these `rows` of a recording whose points are `located`."""
    assert recording.points is not None
    (first, points), fps = clock.spread(recording.points, rows), clock.fps
    name, log, is_front = str(recording.skeleton), Log(), False
    skeleton, doubts = SKELETONS[name], dict[Doubt, str]()
    require_length(len(points), fps, "it has")
    points, lacking = with_stand_ins(points, skeleton)
    if recording.is_3d:
        points = in_world(points, recording, declared, log)
    else:
        check_upright(points, skeleton)
    recorded, size, scale, trunk = (
        points,
        float(np.nanmedian(trunk_lengths(points, skeleton))),
        1.0,
        STANDARD_TRUNK,
    )
    if not size > 0:
        raise UnusableWalk("its shoulders lie on its hips")
    if not recording.is_3d:
        seen_from = declared.view or view.view_of(points, skeleton, fps)
        is_front = seen_from == "front"
        if is_front:
            log.tell("view", "it is seen from the front or from behind")
            points = view.at_one_distance(points, skeleton, fps)
        elif seen_from == "slant":
            doubts = dict.fromkeys(
                ("distances", "angles"), "it is seen at a slant (view=side overrules this)"
            )
        if declared.stature:
            trunk = declared.stature * STANDING_SHARE * size / standing_length(recorded, skeleton)
        elif size < _SHORTEST_TRUNK * (legs := standing_length(recorded, skeleton) - size):
            trunk *= size / (_USUAL_TRUNK * legs)
            log.tell("scale", "its trunk is too short for its legs, so they give the scale")
        scale = trunk / size
    unbroken = _unbroken(points, first, fps, name, scale, is_front, log)
    course = course_of(unbroken, log)
    if is_front and view.approach(recorded, skeleton, fps) < view.APPROACHING and not has_rhythm(course):
        raise UnusableWalk("it is not a walk: it neither comes nearer nor keeps a rhythm")
    course.doubts |= doubts
    joints = np.concatenate([bout.joints for bout in stitched(course.bouts)])
    joints = joints if recording.is_3d else joints[..., [2, 1]] * [1, -1] / scale

    def walk_of(joints: np.ndarray, findings: Findings) -> Walk:
        return replace(
            blank, fps=fps, skeleton=name, joints=joints.astype(np.float32, order="C"), findings=findings
        )

    def as_recorded() -> tuple[Walk, float] | None:
        # Format 1 kept the frames that show nobody, and they change what is a spike at either end.
        start, whole = clock.padded(first, recorded)
        known = as_format_1(whole, skeleton, fps)
        return known and (walk_of(known[0], lacking), (start + known[1].start) / fps)

    findings = replace(
        lacking, seams=course.findings.seams, doubts=course.findings.doubts, is_front=is_front, trunk=trunk
    )
    return Walker(
        walk_of(joints, findings), unbroken[0].figure.leg_length / scale, course, unbroken, log, as_recorded
    )


def _unbroken(
    points: np.ndarray, first: int, fps: float, name: str, scale: float, is_front: bool, log: Log
) -> list[Bout]:
    """Finite stretches in metres: the longest, and those that can be of the same person."""
    skeleton, glimpsed = SKELETONS[name], np.asarray(seen(points).any(axis=1))
    points, trunk = in_trunks(points, skeleton)
    drop_hops(points, fps, log)
    mend(points, skeleton, fps, log, is_front)
    found, refusals = [], []
    for frames in stretches(points, skeleton, fps):
        try:
            kept = whole_frames(points, frames, glimpsed, skeleton, fps)
        except UnusableWalk as refusal:
            refusals.append((len(frames), str(refusal)))
            continue
        fill_long_gaps(points[kept], skeleton, fps)
        if points.shape[-1] == 2 and not is_front and take_turns(points[kept], skeleton, fps):
            log.tell("mend", "its legs are exchanged where they failed to take turns")
        feet_to_their_ankles(points[kept], skeleton)
        joints = trunk * scale * filled(points[kept], skeleton)
        if joints.shape[-1] == 2:
            joints = np.stack([np.zeros(joints.shape[:2]), -joints[..., 1], joints[..., 0]], axis=-1)
        found.append(Bout(joints, name, fps, first + kept.start, is_front))
    if not found:
        raise UnusableWalk(max(refusals)[1])
    longest = max(range(len(found)), key=lambda place: len(found[place]))
    kept_bouts = [found[longest]]
    for bout in found[longest + 1 :]:
        kept_bouts += [bout] * _can_follow(kept_bouts[-1], bout)
    for bout in reversed(found[:longest]):
        kept_bouts[:0] = [bout] * _can_follow(bout, kept_bouts[0])
    if (lost := (sum(map(len, found)) - sum(map(len, kept_bouts))) / fps) > MIN_SECONDS:
        log.warn("who", f"{lost:.1f} s beyond a jump or a gap may be of someone else, and are not used")
    elif len(kept_bouts) > 1:
        log.tell("who", f"it is lost from sight {len(kept_bouts) - 1} times, and taken to be one person")
    return kept_bouts


def _can_follow(one: Bout, other: Bout) -> bool:
    skeleton = SKELETONS[one.skeleton]
    sizes = [
        standing_length(joints, skeleton)
        for joints in (one.joints[-round(one.fps) :], other.joints[: round(one.fps)])
    ]
    distance = np.linalg.norm(other.joints[0].mean(axis=0) - one.joints[-1].mean(axis=0))
    unseen = other.seconds[0] - one.seconds[1]
    return bool(abs(sizes[1] / sizes[0] - 1) < _SAME_SIZE and distance < 0.5 + _FASTEST * unseen)
