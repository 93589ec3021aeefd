"""From one person's unbroken stretches to straight, level bouts that face forward and travel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from scipy.spatial.transform import Rotation

from zoo.errors import UnusableWalk
from zoo.motion.figure import RATE, UP
from zoo.motion.history import Doubt, Findings, Span

from . import posture
from .bout import Bout
from .declared import Log
from .standing import trembles, walking_parts
from .timing import MIN_SECONDS
from .turns import straight_parts

_MIRROR = {True: np.diag([1.0, 1, -1]), False: np.diag([-1.0, 1, 1])}  # for a picture; for space
_CLEARLY_FRONT = 0.02  # leg lengths
_LEAST_TRAVEL = 0.25  # m
# A tracker drags a planted foot a little forward, but only a moving ground or camera takes it back.
_SLIP, _LEAST_SLIP = 0.15, 0.03  # of the speed over the feet; m/s
_SLOWEST_BELT, _LONGEST_BELT = 0.04, 2.0  # m/s; m
_FEWEST_SWINGS = 3
_MOST_UNSURE = 0.2  # of its time; the feet give that part's travel to about a tenth
_WIDEST = 0.6  # leg lengths between the feet


class _OnTheSpot(UnusableWalk):
    def __init__(self, bout: Bout) -> None:
        super().__init__("it moves its legs on the spot")
        self.bout = bout


@dataclass
class Course:
    """`faults` are those that spoil a walk which is taken as it was recorded."""

    bouts: list[Bout] = field(default_factory=list)
    cuts: list[Span] = field(default_factory=list)
    doubts: dict[Doubt, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    steepest: float = 0.0
    unsure: float = 0.0
    """The seconds whose travel comes from feet that jitter."""

    @property
    def seconds(self) -> float:
        return sum(len(bout) / bout.fps for bout in self.bouts)

    @property
    def stepping(self) -> float:
        """The seconds in which it takes steps."""
        return sum(min(swing.end - swing.start, RATE) for bout in self.bouts for swing in bout.steps) / RATE

    @property
    def findings(self) -> Findings:
        seams = tuple(accumulate(len(bout) for bout in self.bouts[:-1]))
        return Findings(seams, doubts=tuple(sorted(self.doubts.items())))

    def cut(self, whole: Bout, kept: Sequence[Bout], what: str) -> None:
        ends = [whole.seconds[0], *(end for bout in kept for end in bout.seconds), whole.seconds[1]]
        self.cuts += [
            Span(start, end, what) for start, end in zip(ends[::2], ends[1::2], strict=True) if end > start
        ]


def course_of(stretches: Sequence[Bout], log: Log) -> Course:
    course, refusals, halts = Course(), [], []
    for stretch in stretches:
        straight = _parts(stretch, straight_parts(stretch.figure))
        walks = [_parts(part, walking_parts(part)) for part in straight]
        if sum(len(bout.swings) for each in walks for bout in each) < min(
            _FEWEST_SWINGS, len(stretch.swings)
        ):
            straight, walks = [stretch], [_parts(stretch, walking_parts(stretch))]
            if walks[0] and np.ptp(stretch.figure.facing) > np.pi / 4:
                log.tell("turns", "it never walks straight, so its curve is measured")
        course.cut(stretch, straight, "turning")
        for part, bouts in zip(straight, walks, strict=True):
            course.cut(
                part, bouts, "standing" if len(straight) == 1 or bouts or not part.swings else "turning"
            )
            for bout in bouts:
                try:
                    course.bouts.append(
                        bout if bout.is_front else _in_world(_facing_forward(bout, course, log), course, log)
                    )
                except _OnTheSpot as halt:
                    halts.append(halt.bout)
                    refusals.append((len(bout), str(halt)))
                except UnusableWalk as refusal:
                    refusals.append((len(bout), str(refusal)))
                    course.cut(bout, [], str(refusal))
    if not course.bouts:
        raise UnusableWalk(
            f"it is not a walk: {max(refusals)[1] if refusals else 'nobody takes steps or goes anywhere'}"
        )
    # In someone who also walks, stepping on the spot is freezing.
    course.bouts = sorted([*course.bouts, *halts], key=lambda bout: bout.first)
    if course.unsure > _MOST_UNSURE * course.seconds:
        course.doubts["distances"] = "it has no travel, and its feet jitter too much to give it"
    return course


def stitched(bouts: Sequence[Bout]) -> list[Bout]:
    """Each goes on from where the last one ended, the same way."""
    joined = [bouts[0]]
    for bout in bouts[1:]:
        if not bout.figure.is_flat:
            (x, _, z), (own_x, _, own_z) = (
                joined[0].figure.forward.mean(axis=0),
                bout.figure.forward.mean(axis=0),
            )
            bout = bout.turned(
                Rotation.from_rotvec(UP * (np.arctan2(x, z) - np.arctan2(own_x, own_z))).as_matrix()
            )
        last = joined[-1].joints.mean(axis=1)
        joined.append(bout.moved(2 * last[-1] - last[-2] - bout.joints[0].mean(axis=0)))
    return joined


def _parts(bout: Bout, frames: Sequence[slice]) -> list[Bout]:
    return [part for part in map(bout.part, frames) if len(part) >= max(2, MIN_SECONDS * bout.fps)]


def _facing_forward(bout: Bout, course: Course, log: Log) -> Bout:
    """The knees say where the front is. Where they cannot, the travel does."""
    front, travel = posture.frontness(bout.figure), posture.travel(bout.figure)
    goes = abs(travel) > _LEAST_TRAVEL and (abs(travel) > 4 * _LEAST_TRAVEL or not _is_carried(bout))
    if (
        len(bout.swings) <= _FEWEST_SWINGS
        and posture.straddle(bout.figure) > _WIDEST * bout.figure.leg_length
    ):
        raise UnusableWalk("it swings a leg out sideways")
    if goes and abs(travel.imag) > 2 * abs(travel.real) and bout.swings:
        raise UnusableWalk("it goes sideways")
    if goes and abs(front) > _CLEARLY_FRONT and front * travel.real < 0 and not _is_carried(bout):
        raise UnusableWalk("it goes backward")
    if (front if abs(front) > _CLEARLY_FRONT or not goes else travel.real) >= 0:
        return bout
    if not bout.figure.is_flat:
        log.tell("front", "its axes are left-handed, or its sides are exchanged, so it is mirrored")
        course.faults.append("its axes are left-handed")
    return bout.turned(_MIRROR[bout.figure.is_flat])


def _is_carried(bout: Bout) -> bool:
    """Whether the foot on the ground slides, as on a treadmill or before a camera that follows."""
    feet = np.abs(bout.figure.velocity("ankle")).min(axis=1)
    return bool(np.median(feet) > max(_LEAST_SLIP, 0.5 * abs(bout.figure.velocity("pelvis").mean())))


def _slides(bout: Bout, ground: np.ndarray, speed: float) -> bool:
    """Whether the ground moves. That takes every planted foot along, and a tracker's fault only some."""
    if len(ground) < 2:
        return False
    slip, scatter = np.median(ground), 1.48 * np.median(np.abs(ground - np.median(ground)))
    if bout.figure.is_noisy:
        has_walkway = not bout.figure.is_flat and abs(bout.figure.progress[-1]) > _LONGEST_BELT
        if has_walkway or abs(slip) < 2 * scatter / len(ground) ** 0.5:
            return False
    return not -max(_SLIP * abs(speed), _LEAST_SLIP) < slip < max(abs(speed), 0.3)


def _in_world(bout: Bout, course: Course, log: Log) -> Bout:
    frames, ground, pelvis = posture.ground_speeds(bout)
    speed = float(np.median(pelvis - ground)) if len(frames) else 0.0
    slides = _slides(bout, ground, speed)
    if abs(bout.figure.progress[-1]) < _LEAST_TRAVEL and trembles(bout.figure).sum() < RATE:
        if len(bout.swings) < _FEWEST_SWINGS or not slides or abs(speed) < _SLOWEST_BELT:
            raise _OnTheSpot(bout)
        if speed < 0:
            raise UnusableWalk("it goes backward")
    vertical, is_known = posture.tilt(bout.figure, has_travel=not slides)
    if slides:
        bout = posture.with_travel(bout, frames, ground)
        log.tell("travel", "the ground moves under it, so its travel is taken from its feet")
        course.faults.append("it has no travel of its own")
        course.unsure += len(bout) / bout.fps * bout.figure.is_noisy
    elif len(frames) < 2 and bout.swings and _is_carried(bout) and abs(bout.figure.progress[-1]) < 1:
        course.doubts["distances"] = "it has no travel, and too few steps to give it"
    if not is_known:
        course.doubts["upright"] = "it seems tilted, and does not go far enough to be levelled"
    if (degrees := float(np.degrees(np.arccos(min(vertical[1], 1))))) > 0.1:
        log.tell("level", f"it is tilted by {degrees:.0f}°, and is set level")
        course.steepest = max(course.steepest, degrees)
        return posture.levelled(bout, vertical)
    return bout
