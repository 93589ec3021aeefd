"""A wrong frame rate shows as a pace that nobody has."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from zoo.errors import warn
from zoo.motion.figure import RATE
from zoo.motion.walk import Walk

from .course import Course
from .declared import Log

# A leg swings like a pendulum, in about 0.4 s however slowly or ill someone walks.
_SWING, _ODD, _FEWEST_WALKS = 0.4, 1.3, 5
_SLOW_SWING, _SLOW_CADENCE = 0.63, 75
_QUICK_SWING, _QUICK_CADENCE, _SHUFFLE = 0.26, 140, 0.35  # s; steps a minute; leg lengths
_FEWEST_STEPS, _LONG_ENOUGH = 5, 5.0  # s
_CADENCES = (65, 190)  # from the front, which shows no swing


def check_pace(course: Course, log: Log) -> float | None:
    """Gives the seconds that a swing usually takes, if it shows any."""
    times, swings, lengths = [], [], []
    for bout in course.bouts:
        figure = bout.figure
        for one, other in pairwise(bout.swings[1:-1] if len(bout.swings) > 3 else bout.swings):
            times.append((other.end - one.start) / 2 / RATE)
            lengths.append(abs(figure.lead[one.end] - figure.lead[one.start]) / 2 / figure.leg_length)
        swings += [(swing.strike - swing.off) / RATE for swing in bout.swings if swing.strike > swing.off]
    if not times:
        return None
    cadence = 60 / float(np.median(times))
    if swings:
        is_slow = cadence < _SLOW_CADENCE and float(np.median(swings)) > _SLOW_SWING
        is_hurried = float(np.median(swings)) < _QUICK_SWING or cadence > _CADENCES[1]
        is_quick = cadence > _QUICK_CADENCE and is_hurried and float(np.median(lengths)) > _SHUFFLE
    else:
        is_slow, is_quick = cadence < _CADENCES[0] and has_rhythm(course), cadence > _CADENCES[1]
    if is_slow or is_quick:
        log.warn(
            "time",
            f"at fps {course.bouts[0].fps:g} it takes {cadence:.0f} steps a minute, and its legs swing "
            f"{'slower' if is_slow else 'faster'} than legs do; check fps",
        )
    return float(np.median(swings)) if swings else None


def check_steps(course: Course, log: Log) -> None:
    """Someone who only stands about also moves their feet. So does someone who freezes, and so it stays."""
    steps = sum(len(bout.steps) for bout in course.bouts)
    if steps < _FEWEST_STEPS and course.seconds > _LONG_ENOUGH:
        log.warn("who", f"it takes only {steps} clear steps in {course.seconds:.0f} s, and may be no walk")


def warn_of_odd_cohorts(walks: Sequence[Walk]) -> None:
    """A smaller error than one walk shows, such as 50 for 30, shows in many."""
    by_cohort = defaultdict(list)
    for walk in walks:
        if walk.history.swing:
            by_cohort[walk.cohort].append(walk.history.swing)
    usual = {
        cohort: np.median(swings) for cohort, swings in by_cohort.items() if len(swings) >= _FEWEST_WALKS
    }
    for cohort, own in usual.items():
        others = np.median([swing for name, swing in usual.items() if name != cohort] or [own])
        if abs(np.log(own / others)) > np.log(_ODD) and abs(np.log(own / _SWING)) > abs(
            np.log(others / _SWING)
        ):
            warn(
                f"a leg swings in {own:.2f} s in the cohort {cohort}, and in {others:.2f} s elsewhere; "
                "check its fps"
            )


def has_rhythm(course: Course) -> bool:
    """Whether it takes five steps in a row at an even pace, as jitter does not."""
    for bout in course.bouts:
        strides = np.diff([swing.end for swing in bout.swings[1:-1]], prepend=np.nan)
        strides = (strides[1:] + strides[:-1])[1:]
        if (
            len(strides) > 2
            and np.median(np.abs(strides / np.median(strides) - 1)) < 0.05
            and np.median(strides) > RATE / 2
        ):
            return True
    return False
