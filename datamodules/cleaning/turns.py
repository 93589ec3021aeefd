"""Cutting turns, so that each part goes one way."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from zoo.motion.figure import RATE, Figure
from zoo.motion.steps import runs, turning_points

_TURNING = np.radians(12)  # a second; slower is a path that bends
_LEAST_TURN, _STILL_STRAIGHT = np.radians(45), np.radians(18)
_TURNED_BACK, _AT_THE_TURN = 0.6, 0.25  # m


def straight_parts(figure: Figure) -> list[slice]:
    """Of its frames."""
    if figure.is_front:
        return _facing_or_leaving(figure)
    return _passes(figure) if figure.is_flat else runs(~_turning(figure))


def _turning(figure: Figure) -> np.ndarray:
    """(T,). Heavy smoothing finds a turn among the hips' swings, and light smoothing where it starts."""
    slow, quick = (gaussian_filter1d(figure.facing, seconds * RATE, mode="reflect") for seconds in (0.5, 0.2))
    turning = np.zeros(len(figure), dtype=bool)
    for part in runs(np.abs(np.gradient(slow)) * RATE > _TURNING):
        before, after = slow[part.start], slow[part.stop - 1]
        if abs(after - before) > _LEAST_TURN:
            # At an end of the recording, nothing says that the turn was over.
            begun = (np.abs(quick[part] - before) > _STILL_STRAIGHT) | (
                part.start < RATE / 2 and _is_under_way(quick)
            )
            unfinished = (np.abs(quick[part] - after) > _STILL_STRAIGHT) | (
                part.stop > len(figure) - RATE / 2 and _is_under_way(quick[::-1])
            )
            turning[part] = begun & unfinished
            turning[(part.start + part.stop) // 2] |= not turning[part].any()
    return turning


def _is_under_way(bearing: np.ndarray) -> bool:
    return bool(np.ptp(bearing[: RATE * 3 // 4]) > _STILL_STRAIGHT)


def _passes(figure: Figure) -> list[slice]:
    """From the side, a turn is where the travel reverses."""
    place = figure["pelvis"][:, 2]
    turns = turning_points(place, _TURNED_BACK)[1:-1]
    parts = []
    for start, end in pairwise([0, *turns, len(place)]):
        clear = np.ones(end - start, dtype=bool)
        for turn in {start, end} & set(turns):
            clear &= np.abs(place[start:end] - place[turn]) > _AT_THE_TURN
        parts += [slice(start + part.start, start + part.stop) for part in runs(clear)]
    return parts


def _facing_or_leaving(figure: Figure) -> list[slice]:
    """From the front, a turn is where the shoulders narrow."""
    widths = gaussian_filter1d(np.abs(figure["shoulder"][:, 0, 2] - figure["shoulder"][:, 1, 2]), 0.15 * RATE)
    return runs(widths >= 0.6 * np.median(widths))
