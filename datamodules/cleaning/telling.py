"""What was done to a recording, for `zoo inspect` to show."""

from collections import defaultdict

import numpy as np

from zoo.motion.history import History, Span
from zoo.motion.skeletons import NAMED, SKELETONS, convert

from .bout import Bout
from .declared import Log
from .walker import Walker

POSES = 16
_WORTH_TELLING = 0.25  # s


def history_of(walker: Walker, seconds: tuple[float, float], log: Log) -> History:
    """`seconds` are those of the whole recording. This tells the log what was cut."""
    course = walker.course
    spans = sorted([*course.cuts, *(Span(*bout.seconds, "walking") for bout in course.bouts)])
    ends = [seconds[0], *(end for span in spans for end in span[:2]), seconds[1]]
    spans += [
        Span(a, b, "not seen whole") for a, b in zip(ends[::2], ends[1::2], strict=True) if b - a > 1e-6
    ]
    cut = defaultdict[str, float](float)
    for span in spans:
        cut[span.what] += (span.end - span.start) * (span.what != "walking")
    if parts := [f"{lost:.1f} s ({what})" for what, lost in cut.items() if lost >= _WORTH_TELLING]:
        bouts = f"{len(course.bouts)} bout{'s' * (len(course.bouts) > 1)}"
        log.tell("bouts", f"{course.seconds:.1f} s are used, in {bouts}; cut: {', '.join(parts)}")
    return History(
        tuple(log.remarks), tuple(log.warnings), tuple(sorted(spans)), (), *poses_of(walker.stretches)
    )


def poses_of(stretches: list[Bout]) -> tuple[np.ndarray, np.ndarray]:
    """The times (K,) of some evenly spread frames, and their joints (K, J, 2) from the side, y down."""
    starts = np.cumsum([0, *map(len, stretches)])
    frames = ((np.arange(POSES) + 0.5) * starts[-1] / POSES).astype(int)
    owners = np.searchsorted(starts, frames, side="right") - 1
    shown = [(stretches[owner], frame - starts[owner]) for owner, frame in zip(owners, frames, strict=True)]
    poses = np.concatenate([convert(each.joints[[frame]], each.skeleton, NAMED) for each, frame in shown])
    way = np.eye(3)[2]
    if poses[..., 0].any():
        left, right = (poses[:, SKELETONS[NAMED].index(f"{side}_hip")] for side in ("left", "right"))
        across = np.linalg.svd((left - right) * [1, 0, 1])[2][0]
        way = np.cross(across * np.sign((left - right)[0] @ across), [0, 1, 0])
    times = np.array([(each.first + frame) / each.fps for each, frame in shown])
    return times, np.stack([poses @ way, -poses[..., 1]], axis=-1).astype(np.float32)
