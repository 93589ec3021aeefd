"""Undoing the frames in which a tracker took the left leg for the right."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from zoo.motion.skeletons import Skeleton

from .landmarks import FOOT, FOOT_SPEED, pair

# In trunk lengths of jerkiness. They make the tracker's own labels win unless a swap is clearly smoother.
_COST_OF_A_SWITCH = 0.15
_COST_OF_A_SWAPPED_SECOND = 0.5
_APART = 0.15  # closer legs tell nothing: they are crossing, or both were put on one leg


def mend_leg_swaps(points: np.ndarray, skeleton: Skeleton, fps: float) -> None:
    """Exchange the legs of (T, J, D), in trunk lengths, wherever that makes them move more smoothly."""
    # Whole legs first; then each level alone, as a swap may start at the knee or the ankle.
    for judged, carried in ((("knee", "ankle"), FOOT), (("hip",), ()), (("knee",), ()), (("ankle",), FOOT)):
        legs = points[:, pair(skeleton, *judged)]
        spread = legs[:, ::2] - legs[:, 1::2]
        frames = np.flatnonzero(np.linalg.norm(spread, axis=-1).mean(axis=1) > _APART)
        if len(frames) < 3:
            continue
        swapped = _swapped(_jerkiness(spread[frames], frames / fps), _COST_OF_A_SWAPPED_SECOND / fps)
        wrong = np.flatnonzero(np.interp(np.arange(len(points)), frames, swapped) > 0.5)
        joints = np.array(pair(skeleton, *judged, *carried))
        points[np.ix_(wrong, joints)] = points[np.ix_(wrong, np.array(skeleton.mirror)[joints])]


def keep_to_their_sides(points: np.ndarray, skeleton: Skeleton, fps: float) -> None:
    """The same from the front, where each knee stays on the side of its shoulder."""
    shoulders, knees = (-np.diff(points[:, pair(skeleton, part), 0])[:, 0] for part in ("shoulder", "knee"))
    way = np.sign(uniform_filter1d(np.nan_to_num(shoulders), round(fps) | 1))
    wrong, legs = np.flatnonzero(knees * way < -_APART / 2), np.array(pair(skeleton, "knee", "ankle", *FOOT))
    points[np.ix_(wrong, legs)] = points[np.ix_(wrong, np.array(skeleton.mirror)[legs])]


def _jerkiness(spread: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How ill each inner frame's left-minus-right (N, J, D) fits between its neighbours.

    The result (N - 2, 2, 2) is indexed by whether the labels switch before the frame, and after it.
    It is the distance from the neighbours' line, which tells legs that cross from legs that swap,
    plus whatever of the next step is too fast for a leg.
    """
    signs = np.array([1, -1])[:, None, None, None]
    steps = np.diff(times)
    share = (steps[:-1] / (steps[:-1] + steps[1:]))[:, None, None]
    before, here, after = signs * spread[:-2], spread[1:-1], signs * spread[2:]
    off_line = np.linalg.norm(((1 - share) * before - here)[:, None] + share * after, axis=-1)
    too_fast = np.maximum(np.linalg.norm(after - here, axis=-1) - 2 * FOOT_SPEED * steps[1:, None], 0)
    return (off_line + too_fast).mean(axis=-1).transpose(2, 0, 1)


def _swapped(jerkiness: np.ndarray, frame_cost: float) -> np.ndarray:
    """The cheapest labelling (N,), 1 where swapped, by Viterbi over the labels of the last two frames."""
    switch = _COST_OF_A_SWITCH
    if (jerkiness.min(axis=(1, 2)) > jerkiness[:, 0, 0] - switch / 2).all():
        return np.zeros(len(jerkiness) + 2)
    # The cost of the best path that ends kept-kept, kept-swapped, swapped-kept and swapped-swapped.
    kk, ks, sk, ss = 0.0, switch + frame_cost, switch + frame_cost, 2 * frame_cost
    choices = []
    for neither, after, before, both in jerkiness.reshape(-1, 4).tolist():
        kk0, ks0, sk0, ss0 = kk + neither, kk + after, ks + both, ks + before
        kk1, ks1, sk1, ss1 = sk + before, sk + both, ss + after, ss + neither
        choices.append((kk1 < kk0, ks1 < ks0, sk1 < sk0, ss1 < ss0))
        kk, ks = min(kk0, kk1), min(ks0, ks1) + switch + frame_cost
        sk, ss = min(sk0, sk1) + switch, min(ss0, ss1) + frame_cost
    labels = list(reversed(divmod(int(np.argmin([kk, ks, sk, ss])), 2)))
    for choice in reversed(choices):
        labels.append(choice[2 * labels[-1] + labels[-2]])
    return np.array(labels[::-1], dtype=float)
