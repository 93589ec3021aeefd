"""When a test set is too small to learn from."""

from zoo.errors import warn
from zoo.stage import Evidence

LEAST_PEOPLE, LEAST_WALKS = 3, 8


def enough_people(walks: Evidence, step: str) -> bool:
    """The statistics of one or two people are their own severity, which no stage should take away."""
    if (found := len(set(walks.people))) < LEAST_PEOPLE:
        warn(f"no {step}: it needs {LEAST_PEOPLE} or more people to be graded together, and got {found}")
    return found >= LEAST_PEOPLE


def enough_walks(walks: Evidence, step: str) -> bool:
    if (found := len(walks.people)) < LEAST_WALKS:
        warn(f"no {step}: it needs {LEAST_WALKS} or more walks to be graded together, and got {found}")
    return found >= LEAST_WALKS
