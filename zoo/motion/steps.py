"""Steps, and when each foot leaves and strikes the ground. Frames are a `Figure`'s, and fractional."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from zoo.motion.figure import RATE, Figure

LEAST_SWING = 0.025  # m that one foot must gain on the other; steps of 3 cm give twice that
_LEAST_IN_NOISE, _MOST_NEEDED = 5, 0.12  # jitters; m
_LEAST_SHARE = 0.3  # of the swings around it
# A foot strikes a moment after its speed has fallen to a share of its highest, and leaves the ground a moment
# from when it gains speed fastest. The moments, in seconds, were set on seven laboratories' own events.
_SLOWED_TO = 0.2
_STRIKE_LAG = 0.023
_CLOSING_AT = 0.1  # under jitter: the share of its fastest at which the gap has stopped opening
_OFF_LAG = {"foot": -0.018, "ankle": 0.03}


@dataclass(frozen=True)
class Swing:
    """One foot passes the other between `start` and `end`. An event that the recording misses is NaN."""

    side: int
    start: int
    end: int
    off: float
    strike: float


def runs(mask: np.ndarray) -> list[slice]:
    """The stretches in which (T,) is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, end) for start, end in edges.reshape(-1, 2).tolist()]


def turning_points(signal: np.ndarray, least: np.ndarray | float) -> list[int]:
    """Alternate lows and highs of (T,), each at least `least` from the last. The ends may be among them."""
    rises = np.diff(signal) > 0
    candidates = [0, *(1 + np.flatnonzero(rises[1:] != rises[:-1])).tolist(), len(signal) - 1]
    needed, points, low, high, way = np.broadcast_to(least, signal.shape), [], 0, 0, 0
    for now in candidates:
        low = now if signal[now] < signal[low] else low
        high = now if signal[now] > signal[high] else high
        if way <= 0 and signal[now] - signal[low] >= needed[now]:
            points.append(low)
            way, high = 1, now
        elif way >= 0 and signal[high] - signal[now] >= needed[now]:
            points.append(high)
            way, low = -1, now
    return [*points, high if way > 0 else low] if points else []


def swings_of(figure: Figure, has_heels: bool = False, has_toes: bool = False) -> list[Swing]:
    """In order, and the sides in turn. From the front there are no offs, and a strike is only a beat."""
    lead = gaussian_filter1d(figure.lead, 0.05 * RATE, mode="nearest")
    around = maximum_filter1d(lead, 2 * RATE) - minimum_filter1d(lead, 2 * RATE)
    least = np.clip(_LEAST_IN_NOISE * figure.noise, LEAST_SWING, _MOST_NEEDED)
    points = turning_points(lead, np.maximum(_LEAST_SHARE * around, least))
    points = _without_flickers(lead, points) if figure.is_noisy else points
    runs = [(int(lead[end] < lead[start]), start, end) for start, end in pairwise(points)]
    if figure.is_front or not runs:
        return [Swing(side, start, end, np.nan, _vertex(lead, end)) for side, start, end in runs]
    toe = "foot" if has_toes else "ankle"
    toes = figure.velocity(toe)
    feet = (figure.velocity("heel") + toes) / 2 if has_heels else figure.velocity("ankle")
    reach = round(float(np.median(np.diff(points)[1:-1] if len(points) > 3 else np.diff(points).max())))

    def strike_among(speeds: np.ndarray, top: float) -> float:
        return _fall(speeds, _SLOWED_TO * top) + _STRIKE_LAG * RATE

    swings, tops, grounds = [], [], []
    for side, start, end in runs:
        fastest = start + int(np.argmax(feet[start : end + 1, side] - feet[start : end + 1, 1 - side]))
        grounds.append(feet[max(fastest - reach // 4, 0) : fastest + 1, 1 - side].mean())  # a belt's, or 0
        tops.append(feet[fastest, side] - grounds[-1])
        # A foot may hesitate on its way, so the search starts when it has nearly arrived.
        late = max(
            fastest,
            end
            - int(
                np.argmax(
                    np.abs(lead[start : end + 1][::-1] - lead[end]) > 0.25 * abs(lead[end] - lead[start])
                )
            ),
        )
        if figure.is_noisy:  # the gap between the feet is steadier than either foot
            gaining = np.gradient(lead[start : end + reach // 2 + 1]) * (1 - 2 * side)
            strike = late + _fall(gaining[late - start :], _CLOSING_AT * gaining.max())
            strike = strike if strike < len(lead) - 1 - 0.08 * RATE else np.nan
        else:
            strike = late + strike_among(feet[late : end + reach // 2, side] - grounds[-1], tops[-1])
        if np.isnan(strike) and end + reach // 2 < len(lead):
            strike = _vertex(lead, end)
        before = toes[max(start - reach // 4, 0) : fastest + 1, side][::-1] - grounds[-1]
        off = fastest - _steepest_fall(before, _SLOWED_TO * tops[-1]) + _OFF_LAG[toe] * RATE
        swings.append(Swing(side, start, end, off, strike if strike <= len(lead) - 1 else np.nan))
    if figure.is_noisy:
        return swings
    # The swing that ends as the recording begins, and the one that begins as it ends, pass nothing in it.
    if (first := swings[0]).start < reach:
        speeds = feet[: first.start + reach // 2, 1 - first.side] - grounds[0]
        if (strike := strike_among(speeds, max(tops[:2]))) < np.nan_to_num(first.strike, nan=np.inf):
            swings.insert(0, Swing(1 - first.side, 0, first.start, np.nan, strike))
    if len(lead) - (last := swings[-1]).end < reach and not np.isnan(last.strike):
        speeds = toes[max(last.end - reach // 4, 0) :, 1 - last.side][::-1] - grounds[-1]
        if speeds[0] > 0.6 * tops[-1]:
            off = len(lead) - 1 - _steepest_fall(speeds, _SLOWED_TO * tops[-1]) + _OFF_LAG[toe] * RATE
            swings += [Swing(1 - last.side, last.end, len(lead) - 1, off, np.nan)] * bool(off > last.strike)
    return swings


def _without_flickers(lead: np.ndarray, points: list[int]) -> list[int]:
    """Less those that a tracker makes by losing a leg for a moment, far briefer than the steps around."""
    spans, kept = np.diff(points), list[int]()
    for place, point in enumerate(points):
        kept.append(point)
        if len(kept) > 3:
            near = spans[max(place - 7, 0) : place + 5]
            usual = min(np.quantile(near, 0.5, weights=near, method="inverted_cdf"), np.quantile(near, 0.75))
            if kept[-2] - kept[-3] < 0.45 * usual:  # the lower low and the higher high stay
                first, second, third, last = kept[-4:]
                way = np.sign(lead[second] - lead[first])
                low = min(first, third, key=lambda at: way * lead[at])
                high = max(second, last, key=lambda at: way * lead[at])
                kept[-4:] = [low, high] if low < high else [first, last]
    return kept


def _steepest_fall(speeds: np.ndarray, threshold: float) -> float:
    """The middle of the fastest part of their first fall to it."""
    if np.isnan(end := _fall(speeds, threshold)):
        return np.nan
    weights = np.maximum(-np.diff(speeds[: int(end) + 5]), 0) ** 4
    return float(weights @ (np.arange(len(weights)) + 0.5) / weights.sum())


def _fall(speeds: np.ndarray, threshold: float) -> float:
    """When they first drop below it, having started above."""
    below = np.flatnonzero(speeds < threshold)
    if not len(below) or not below[0]:
        return np.nan
    above, under = speeds[below[0] - 1], speeds[below[0]]
    return below[0] - (threshold - under) / (above - under)


def _vertex(signal: np.ndarray, frame: int) -> float:
    """Of the parabola through a turning point. One at the very end may be no turning point."""
    if not 0.08 * RATE < frame < len(signal) - 1 - 0.08 * RATE:
        return np.nan
    before, at, after = signal[frame - 1 : frame + 2]
    return frame + (before - after) / (2 * (before - 2 * at + after) or np.inf)
