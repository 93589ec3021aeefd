"""From the side, legs look alike, and a tracker that exchanges them as they cross leaves no jump to find.

But the gap between the ankles opens once a step, whatever they are called, and legs that pass take turns.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from zoo.motion.skeletons import Skeleton
from zoo.motion.steps import turning_points

from .landmarks import FOOT, bridged, pair, seen

_LEAST_GAP = 0.25  # trunk lengths; the feet of a shuffle are too close to tell
_CLOSED = 0.35  # of the gap in the steps on either side
_PASSING = (
    0.36  # the most of a step for which passing feet are that close; a foot that is drawn up stays longer
)
_LEAST_STEP = 0.6  # of a usual step's time


def take_turns(points: np.ndarray, skeleton: Skeleton, fps: float) -> int:
    """Exchange the legs of (T, J, 2), in trunk lengths, where they fail to. Counts those frames."""
    ankles = points[:, pair(skeleton, "ankle"), :1]
    lead = (ankles[:, 0] - ankles[:, 1])[:, 0]
    if np.count_nonzero(seen(ankles).all(axis=1)) < fps:
        return 0
    smooth = gaussian_filter1d(bridged(lead[:, None])[:, 0], 0.02 * fps, mode="nearest")
    gap = np.abs(smooth)
    turns = turning_points(gap, np.maximum(0.45 * maximum_filter1d(gap, round(1.5 * fps)), _LEAST_GAP))
    closings = [now for before, now in pairwise(turns[:-1]) if gap[now] < gap[before]]
    if len(closings) < 2:
        return 0
    steps, spans = [slice(*ends) for ends in pairwise([0, *closings, len(gap)])], np.diff(closings)
    usual = float(np.quantile(spans, 0.5, weights=spans, method="inverted_cdf"))
    signs, wrong = [np.sign(smooth[step].sum()) for step in steps], np.zeros(len(gap), dtype=bool)
    for place, (before, after) in enumerate(pairwise(steps)):
        if signs[place] == signs[place + 1] and _is_a_pass(gap, before, after, usual):
            wrong[after.start :] ^= True
    wrong ^= wrong.mean() > 0.5  # the tracker is right more often than not
    for place in range(1, len(steps) - 1):  # a part of a step, the other way round
        is_brief = steps[place + 1].stop - steps[place - 1].start < 1.4 * usual
        if is_brief and signs[place - 1] == signs[place + 1] != signs[place]:
            wrong[steps[place]] ^= lead[steps[place]] * signs[place] > 0
            signs[place] *= -1
    _exchange(points, np.flatnonzero(wrong), skeleton)
    return int(wrong.sum())


def _is_a_pass(gap: np.ndarray, before: slice, after: slice, usual: float) -> bool:
    lengths = [step.stop - step.start for step in (before, after) if step.start > 0 and step.stop < len(gap)]
    around = gap[max(after.start - round(usual / 2), 0) : after.start + round(usual / 2) + 1]
    closed = around < _CLOSED * min(gap[before].max(), gap[after].max())
    return bool(min(lengths, default=usual) > _LEAST_STEP * usual and 0 < closed.sum() < _PASSING * usual)


def _exchange(points: np.ndarray, frames: np.ndarray, skeleton: Skeleton) -> None:
    """The feet, and the knees too unless they fit the exchanged feet better as they are."""
    mirror, feet, knees = np.array(skeleton.mirror), pair(skeleton, "ankle", *FOOT), pair(skeleton, "knee")
    points[frames[:, None], feet] = points[frames[:, None], mirror[feet]]
    ankles = points[frames[:, None], feet[:2]]
    kept, crossed = (
        ((points[frames[:, None], order] - ankles) ** 2).sum(axis=(1, 2)) for order in (knees, knees[::-1])
    )
    frames = frames[~(kept <= crossed)]
    points[frames[:, None], knees] = points[frames[:, None], knees[::-1]]
