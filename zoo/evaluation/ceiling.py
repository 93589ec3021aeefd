"""The best accuracy that is left once all the walks of a group must share one grade."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from zoo.motion.walk import Walk


def grouping_ceilings(walks: Sequence[Walk]) -> dict[str, float]:
    return {
        "subject": _ceiling(walks, lambda walk: walk.person),
        "visit": _ceiling(walks, lambda walk: (walk.person, walk.visit)),
    }


def _ceiling(walks: Sequence[Walk], group_of: Callable[[Walk], Hashable]) -> float:
    """Each group gets its commonest label."""
    groups: dict[Hashable, Counter[str | None]] = defaultdict(Counter)
    for walk in walks:
        groups[group_of(walk)][walk.label] += 1
    return sum(max(labels.values()) for labels in groups.values()) / len(walks)
