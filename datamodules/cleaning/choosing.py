"""Which of the people in a recording is the one who walks."""

from collections.abc import Callable, Sequence

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.history import Trace

from .declared import Log
from .timing import MIN_SECONDS, Clock
from .walker import Walker

_BACKGROUND = 0.4  # of the largest walker's size
_RIVAL = 1.5  # s of walking
_MOST_TRACES, _POINTS_OF_A_TRACE = 12, 120


def numbered_people(tracks: Sequence[np.ndarray], clock: Clock) -> list[np.ndarray]:
    """Those who stay long enough to be someone; or else the best that there is."""
    people = [rows for rows in tracks if len(rows) >= MIN_SECONDS * clock.fps]
    if not tracks:
        raise UnusableWalk("no frame shows a person")
    return people or [max(tracks, key=len)]


def chosen(
    people: Sequence[np.ndarray], walker_of: Callable[[np.ndarray], Walker], wanted: int | None, log: Log
) -> tuple[int, Walker]:
    """A person's number from 1, and their walk. Of several who walk, the one who is longest at it.

    Between two who are nearly as long at it, the nearer wins.
    """
    if wanted is not None:
        if wanted > len(people):
            raise UnusableWalk(f"person is {wanted}, but it shows {len(people)}")
        return wanted, walker_of(people[wanted - 1])
    walkers, refusals = {}, {}
    for number, rows in enumerate(people, 1):
        try:
            walkers[number] = walker_of(rows)
        except UnusableWalk as refusal:
            refusals[len(rows)] = refusal
    if not walkers:
        reason = refusals[max(refusals)]
        raise (
            reason
            if len(people) == 1
            else UnusableWalk(f"none of its {len(people)} people walks; of the longest seen, {reason}")
        )
    largest = max(walker.size for walker in walkers.values())
    near = {number: each for number, each in walkers.items() if each.size >= _BACKGROUND * largest}
    best = max(near, key=lambda number: near[number].course.stepping * near[number].size ** 0.5)
    if rivals := [str(n) for n, each in near.items() if n != best and each.course.stepping >= _RIVAL]:
        others = ", ".join(rivals[:5]) + ", ..." * (len(rivals) > 5)
        log.warn(
            "who",
            f"person {best} walks longest and is measured, but others walk too ({others}); "
            "set person to choose",
        )
    elif len(people) > 1:
        log.tell("who", f"of {len(people)} people, person {best} is the one who walks")
    return best, walkers[best]


def traces_of(
    points: np.ndarray, people: Sequence[np.ndarray], clock: Clock, person: int
) -> tuple[Trace, ...]:
    """Along the axis on which the chosen person moves most; in a picture, across it."""
    shown = sorted(range(len(people)), key=lambda each: (each != person - 1, -len(people[each])))[
        :_MOST_TRACES
    ]
    samples = {each: people[each][:: 1 + len(people[each]) // _POINTS_OF_A_TRACE] for each in sorted(shown)}
    places = {each: np.nanmedian(points[rows], axis=1) for each, rows in samples.items()}
    axis = int(np.ptp(places[person - 1], axis=0).argmax()) if points.shape[-1] == 3 else 0
    return tuple(
        Trace(each + 1, each + 1 == person, clock.ticks[rows] / clock.fps, places[each][:, axis])
        for each, rows in samples.items()
    )
