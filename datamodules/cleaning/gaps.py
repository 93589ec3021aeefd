"""Gaps of much of a step, which a straight line would cut off."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from zoo.motion.skeletons import Skeleton
from zoo.motion.steps import runs

from .landmarks import FOOT, pair, seen
from .timing import MAX_GAP_SECONDS

_SHORT, _CONTEXT, _STRIDES = 0.15, 0.2, (0.6, 2.5)  # s
_ALIKE = 0.15  # trunk lengths


def fill_long_gaps(points: np.ndarray, skeleton: Skeleton, fps: float) -> None:
    """In (T, J, D) of trunk lengths. The legs move as they did a stride away, or else as they were going."""
    legs = pair(skeleton, "knee", "ankle")
    for gap in _long_gaps(np.count_nonzero(seen(points[:, legs]), axis=1) == 0, fps):
        _repeat(points, gap, [*legs, *pair(skeleton, *FOOT)], fps)
    for joint in legs:
        for gap in _long_gaps(~seen(points[:, joint]), fps):
            _curve(points[:, joint], gap, max(2, round(0.07 * fps)))


def _long_gaps(missing: np.ndarray, fps: float) -> list[slice]:
    inner = (gap for gap in runs(missing) if gap.start > 0 and gap.stop < len(missing))
    return [gap for gap in inner if _SHORT * fps <= gap.stop - gap.start <= MAX_GAP_SECONDS * fps]


def _repeat(points: np.ndarray, gap: slice, joints: list[int], fps: float) -> None:
    context = round(_CONTEXT * fps) + 1
    frames = np.arange(max(gap.start - context, 0), min(gap.stop + context, len(points)))
    lags = np.arange(round(_STRIDES[0] * fps), round(_STRIDES[1] * fps))
    lags = np.concatenate([lags[frames[-1] + lags < len(points)], -lags[frames[0] - lags >= 0]])
    others = points[(frames + lags[:, None])[..., None], joints]
    is_whole = seen(others[:, :, :4]).mean(axis=(1, 2)) > 0.9
    if not is_whole.any():
        return
    others = others[is_whole]
    apart = points[frames[:, None], joints][:, :4] - others[:, :, :4]
    shifts = np.nanmedian(apart, axis=(1, 2))
    misfits = np.nanmean(np.linalg.norm(apart - shifts[:, None, None], axis=-1), axis=(1, 2))
    if misfits[best := int(np.argmin(misfits))] < _ALIKE:
        inside = (frames >= gap.start) & (frames < gap.stop)
        points[frames[inside][:, None], joints] = others[best, inside] + shifts[best]


def _curve(track: np.ndarray, gap: slice, reach: int) -> None:
    ends = [gap.start - 1, gap.stop]
    if ends[0] >= reach and ends[1] + reach < len(track):
        slopes = (track[[ends[0], ends[1] + reach]] - track[[ends[0] - reach, ends[1]]]) / reach
        if np.isfinite(slopes).all():
            track[gap] = CubicHermiteSpline(ends, track[ends], slopes)(np.arange(gap.start, gap.stop))
