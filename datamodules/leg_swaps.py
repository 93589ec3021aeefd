"""Undoing the frames in which a tracker took the left leg for the right."""

import numpy as np

from zoo.motion.skeletons import Skeleton

from .landmarks import FOOT, pair, seen

# In trunk lengths of jerkiness. They make the tracker's own labels win unless a swap is clearly smoother.
_COST_OF_A_SWITCH = 0.15
_COST_OF_A_SWAPPED_SECOND = 0.5


def mend_leg_swaps(points: np.ndarray, skeleton: Skeleton, fps: float, trunk: float) -> None:
    """Exchange the legs of (T, J, D) in place, wherever that makes them move more smoothly."""
    # The hips are judged apart, as a swap may or may not include them.
    for judged, carried in ((("hip",), ()), (("knee", "ankle"), FOOT)):
        legs = points[:, pair(skeleton, *judged)]
        frames = np.flatnonzero(seen(legs).all(axis=1))
        if len(frames) < 3:
            continue
        spread = (legs[frames, ::2] - legs[frames, 1::2]) / trunk
        swapped = _swapped(_jerkiness(spread, frames), _COST_OF_A_SWAPPED_SECOND / fps)
        wrong = np.flatnonzero(np.interp(np.arange(len(points)), frames, swapped) > 0.5)
        joints = pair(skeleton, *judged, *carried)
        points[np.ix_(wrong, joints)] = points[np.ix_(wrong, np.array(skeleton.mirror)[joints])]


def _jerkiness(spread: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """How far each inner frame's left-minus-right (N, J, D) is from the line between its neighbours.

    The result (N - 2, 2, 2) is indexed by whether the labels switch before the frame, and after it.
    Going by the line, not by the last position, tells legs that cross from legs that swap.
    """
    share = ((frames[1:-1] - frames[:-2]) / (frames[2:] - frames[:-2]))[:, None, None]
    before, after = (1 - share) * spread[:-2], share * spread[2:]
    misses = [[a * before + b * after - spread[1:-1] for b in (1, -1)] for a in (1, -1)]
    return np.linalg.norm(misses, axis=-1).mean(axis=-1).transpose(2, 0, 1)


def _swapped(jerkiness: np.ndarray, frame_cost: float) -> np.ndarray:
    """The cheapest labelling (N,), 1 where swapped, by Viterbi over the labels of the last two frames."""
    if (jerkiness.min(axis=(1, 2)) > jerkiness[:, 0, 0] - _COST_OF_A_SWITCH / 2).all():
        return np.zeros(len(jerkiness) + 2)
    states = ((0, 0), (0, 1), (1, 0), (1, 1))
    own = [frame_cost * b + _COST_OF_A_SWITCH * (a ^ b) for a, b in states]
    costs = [cost + frame_cost * a for cost, (a, _) in zip(own, states, strict=True)]
    choices = []
    for miss in jerkiness.tolist():
        routes = [(costs[a] + miss[a][a ^ b], costs[2 + a] + miss[1 - a][a ^ b]) for a, b in states]
        choices.append([swapped < kept for kept, swapped in routes])
        costs = [min(route) + cost for route, cost in zip(routes, own, strict=True)]
    labels = list(reversed(states[int(np.argmin(costs))]))
    for choice in reversed(choices):
        labels.append(choice[2 * labels[-1] + labels[-2]])
    return np.array(labels[::-1], dtype=float)
