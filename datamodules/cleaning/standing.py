"""Cutting the standing before and after a walk. A halt within it may be freezing, and stays."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfiltfilt

from zoo.motion.figure import RATE, Figure
from zoo.motion.steps import runs

from .bout import Bout

LONGEST_HALT = 30.0  # s with no step and no trembling; a longer one is a rest
_PAUSE, _MARGIN = 1.0, 0.5  # s between two steps; and at an end, where less is a part of a step
_FEWEST_SWINGS, _LEAST_TRAVEL = 3, 0.25  # of a walk, as opposed to shifting one's feet; m
_CREEP_SECONDS, _CREEP = 1.5, 0.06  # m: steps too small to find still carry the body along
_TREMBLING = butter(2, (3, 8), "bandpass", fs=RATE, output="sos")  # the band of freezing (Moore et al., 2008)
_LEAST_TREMBLE, _IN_TURN = 0.002, -0.7  # m; the correlation of legs that tremble in turn


def walking_parts(bout: Bout) -> list[slice]:
    """Of its figure's frames. None, if it never walks."""
    figure = bout.figure
    stepping, starts = np.zeros(len(figure), dtype=bool), np.zeros(len(figure), dtype=int)
    for swing in bout.swings:
        if swing.end > swing.start and not np.isnan([swing.off, swing.strike]).all():
            moving = _moving_frames(figure, swing.start, swing.end)
            stepping[moving], starts[moving.start] = True, 1
    trembling = trembles(figure)
    groups = [
        part
        for part in _joined(runs(stepping | trembling | _creeping(figure)), _PAUSE)
        if starts[part].sum() >= _FEWEST_SWINGS
        or _travel(figure, part) > _LEAST_TRAVEL
        or trembling[part].sum() > RATE
    ]
    if not groups and _travel(figure, slice(0, len(figure))) > _LEAST_TRAVEL and len(figure) < 4 * RATE:
        return [slice(0, len(figure))]
    return [
        slice(
            part.start * (part.start > _MARGIN * RATE),
            part.stop if len(figure) - part.stop > _MARGIN * RATE else len(figure),
        )
        for part in _joined(groups, LONGEST_HALT)
    ]


def trembles(figure: Figure) -> np.ndarray:
    """(T,): whether the feet rise and fall in turn, several times a second. Jitter keeps no turn."""
    if len(figure) < 2 * RATE:
        return np.zeros(len(figure), dtype=bool)
    left, right = sosfiltfilt(_TREMBLING, figure["ankle"][..., 1], axis=0).T
    lefts, rights, both = (
        uniform_filter1d(each, RATE * 3 // 2) for each in (left**2, right**2, left * right)
    )
    power = np.sqrt(np.maximum(lefts * rights, 0))
    return (
        (power > _LEAST_TREMBLE**2)
        & (both < _IN_TURN * power)
        & (uniform_filter1d(np.abs(left - right), RATE // 4) > _LEAST_TREMBLE)
    )


def _moving_frames(figure: Figure, start: int, end: int) -> slice:
    """Of a swing, which may start or end in a long wait."""
    lead = figure.lead[start : end + 1]
    share = (lead - lead[0]) / (lead[-1] - lead[0] or 1)
    last = int(np.argmax(share > 0.9))
    first = last - int(np.argmax(share[last::-1] < 0.1))
    spare = (last - first) // 3 + 1
    return slice(max(start + first - spare, 0), start + last + spare + 1)


def _creeping(figure: Figure) -> np.ndarray:
    place, frames = figure["pelvis"][:, [0, 2]], np.arange(len(figure))
    lag = round(_CREEP_SECONDS * RATE)
    before, after = (
        place - place[(frames - lag).clip(0)],
        place[(frames + lag).clip(max=len(figure) - 1)] - place,
    )
    least = np.minimum(np.linalg.norm(before, axis=1), np.linalg.norm(after, axis=1))
    return (least > _CREEP) & ((before * after).sum(axis=1) > 0)


def _travel(figure: Figure, part: slice) -> float:
    return float(np.linalg.norm(np.ptp(figure["pelvis"][part][:, [0, 2]], axis=0)))


def _joined(parts: list[slice], seconds: float) -> list[slice]:
    """Those that are less than so long apart."""
    joined: list[slice] = []
    for part in parts:
        if joined and part.start - joined[-1].stop < seconds * RATE:
            part = slice(joined.pop().start, part.stop)
        joined.append(part)
    return joined
