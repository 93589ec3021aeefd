"""The measures of a gait laboratory. Each is right, or empty with a reason."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.signal import detrend, periodogram

from zoo.motion.figure import RATE, UP, Figure
from zoo.motion.history import Findings
from zoo.motion.skeletons import SIDES
from zoo.motion.steps import Swing, runs, swings_of
from zoo.motion.units import UNITS

_USUAL = (0.55, 1.7)  # times the steps around it; another is a halt, or the tracker's fault
_AT_AN_END = 0.2  # the share by which a bout's first or last step may differ; more is a start or a stop
_LEAST_FPS = 20  # for double support, which lasts a tenth of a second
_STEP_FRAMES = 4  # in fewer, a tracker that exchanges the legs makes one step look like two
_MOST_SCATTER, _MOST_ERROR = 35, 2.5  # per cent of a step's time; standard error in points of double support
_BEATS, _OFF_BEAT = 5, 0.08  # the fewest steps that make a beat; the share by which cadence may miss it
_ANGLES = ("stoop", "knee_range", "hip_range", "arm_swing", "foot_range", "trunk_range", "crouch")
_DISTANCES = ("speed", "step_length", "walk_ratio", "swing_speed")
_DOUBTED = {"distances": _DISTANCES, "angles": _ANGLES, "upright": ("stoop",)}
_WIDEST = {"knee_range": 85, "hip_range": 75, "arm_swing": 100, "trunk_range": 20}  # degrees in a stride
_IN_3D = 1.5  # a sensor is believed further, since a lurch or a steppage does pass those
_SAME_JOINTS = {"knee_range": "crouch", "trunk_range": "stoop"}
_BY_STRIDE = (
    "sway",
    "swing_speed",
    "foot_range",
    "trunk_range",
    "pelvic_obliquity",
    "bounce",
    "crouch",
    "circumduction",
)


class Event(NamedTuple):
    """`time` is in seconds from the start of the bout."""

    bout: int
    time: float
    side: str
    event: str


@dataclass
class Gait:
    """`values` has every name of `UNITS`, and `reasons` one for each that is NaN."""

    values: dict[str, float]
    reasons: dict[str, str]
    events: list[Event]
    figures: list[Figure] = field(repr=False)
    trunk: float

    @property
    def leg(self) -> float:
        return float(np.median([figure.leg_length for figure in self.figures]))

    @property
    def note(self) -> str:
        by_reason = defaultdict(list)
        for name, reason in self.reasons.items():
            by_reason[reason].append(name)
        parts = []
        for reason, names in by_reason.items():
            # A measure stands for its variability, its asymmetry and, if both are empty, its two sides.
            whole = [
                _family(n) if {f"{side}_{_family(n)}" for side in SIDES} <= set(names) else n for n in names
            ]
            kept = [n for n in dict.fromkeys(whole) if not _is_spoken_for(n, whole)]
            parts.append(f"no {', '.join(kept).replace('_', ' ')}: {reason}")
        return "; ".join(parts)


def measure(bouts: Sequence[np.ndarray], fps: float, findings: Findings) -> Gait:
    """Of `named` joints (T, J, 3) in metres, y up. `findings.absent` has all that were not recorded."""
    figures = [Figure(bout, fps, findings.is_front) for bout in bouts]
    has_heels, has_toes = (not _lacks(findings, part) for part in ("heel", "foot"))
    found: dict[str, list[tuple[int, float]]] = defaultdict(list)
    events, totals = [], np.zeros(4)
    for number, figure in enumerate(figures):
        swings = swings_of(figure, has_heels, has_toes)
        totals += _measure_bout(figure, swings, found)
        events += [] if figure.is_front else sorted(_events(number, swings))
    metres, seconds, halted, count = totals
    values: dict[str, float] = {"speed": abs(metres) / seconds, "step_count": count}
    for name, pairs in found.items():
        values |= _summary(name, *map(np.array, zip(*pairs, strict=True))) if pairs else {}
    if "step_time" in values:
        values |= {
            "cadence": 120 / values.get("stride_time", 2 * values["step_time"]),
            "halts": 100 * halted / seconds,
        }
        values["walk_ratio"] = values["step_length"] / values["cadence"]
    bars = [*_barred(findings, fps, figures[0].is_flat)]
    if any(figure.is_noisy for figure in figures):
        bars += _unsteady(values, found, max(figures, key=len), fps)
        bars += _too_wide(values, 1 if figures[0].is_flat else _IN_3D)
    barred = dict(reversed(bars))
    reasons = {
        name: barred.get(_family(name)) or barred.get(name) or "too few steps"
        for name in UNITS
        if name in barred or _family(name) in barred or not np.isfinite(values.get(name, np.nan))
    }
    trunks = np.concatenate([np.linalg.norm(each["thorax"] - each["pelvis"], axis=-1) for each in figures])
    known = {name: np.nan if name in reasons else float(values[name]) for name in UNITS}
    return Gait(known, reasons, events, figures, float(np.median(trunks)))


def _measure_bout(
    figure: Figure, swings: Sequence[Swing], found: dict[str, list[tuple[int, float]]]
) -> tuple[float, float, float, int]:
    """Adds each step's and stride's side and value to `found`. Gives metres, seconds, halted ones, steps."""
    struck = [swing for swing in swings if not np.isnan(swing.strike)]
    steps = [(one, other) for one, other in pairwise(struck) if one.side != other.side]
    durations = np.array([other.strike - one.strike for one, other in steps])
    usual = _usual(durations)
    kept = (durations > _USUAL[0] * usual) & (durations < _USUAL[1] * usual)
    for end, twin in ((0, 2), (-1, -3)) if len(steps) > 2 else ():
        kept[end] &= (
            abs(durations[end] / durations[twin] - 1) < _AT_AN_END or not kept[twin] or len(steps) < 4
        )
    left, heels = np.cross(UP, figure.forward), figure["heel"]
    across = np.array([[0.0, 0, 1]] * len(figure)) if figure.is_front else left
    for step in np.flatnonzero(kept).tolist():
        one, other = steps[step]
        duration, at = other.strike - one.strike, round(other.strike)
        # A fifth of a step after striking, a foot is flat, where it will stay.
        flat = min(duration / 5, len(figure) - 1 - other.strike)
        apart = _at(heels[:, other.side], other.strike + flat) - _at(heels[:, one.side], one.strike + flat)
        found["step_time"].append((other.side, duration / RATE))
        found["step_length"].append((other.side, apart @ figure.forward[at]))
        found["step_width"].append((other.side, abs(apart @ across[at])))
        if 0 < (both := other.off - one.strike) < duration:
            found["double_support"].append((one.side, 100 * both / usual[step]))
    whole = np.flatnonzero(kept[1:] & kept[:-1]).tolist()
    # Whole strides, so that a limp does not count: one after another, or under jitter all that there are.
    starts = (
        whole
        if figure.is_noisy
        else [step for part in runs(kept) for step in range(part.start, part.stop - 1, 2)]
    )
    found["stride_time"] += [(0, durations[step : step + 2].sum() / RATE) for step in starts]
    strides = [slice(round(steps[step][0].strike), round(steps[step + 1][1].strike) + 1) for step in whole]
    strides = strides or [slice(None)] * (len(swings) > 1 and len(figure) < 3 * RATE)
    for name, signal in (signals := _signals(figure, across)).items():
        found[name] += [
            (side, each) for part in strides for side, each in enumerate(np.ptp(signal[part], axis=0))
        ]
    speeds = figure.velocity("ankle")
    found["swing_speed"] += [each for part in strides for each in enumerate(speeds[part].max(axis=0))]
    found["crouch"] += [
        each for part in strides for each in enumerate(signals["knee_range"][part].min(axis=0))
    ]
    found["stoop"] += [(0, each) for each in figure.lean(figure["thorax"] - figure["pelvis"])[::6]]
    # From strike to strike, unless a halt lies beyond them.
    first, last, halted = 0.0, len(figure) - 1.0, 0.0
    gains = np.array(
        [_at(figure.progress, other.strike) - _at(figure.progress, one.strike) for one, other in steps]
    )
    if kept.any():  # a long wait for a step is a halt only if the body stopped too; else steps were missed
        stopped = (durations >= _USUAL[1] * usual) & (
            gains / durations < 0.6 * gains[kept].sum() / durations[kept].sum()
        )
        halted = (durations - usual)[stopped].sum()
    if kept.sum() > 1:
        inner = [steps[step] for step in np.flatnonzero(kept | (durations >= _USUAL[1] * usual)).tolist()]
        before, after, patience = struck[0].strike, last - struck[-1].strike, 2 * np.median(durations) + RATE
        halted += before * (before > patience) + after * (after > patience)
        first, last = (
            first if before > patience else inner[0][0].strike,
            last if after > patience else inner[-1][1].strike,
        )
    metres = _at(figure.progress, last) - _at(figure.progress, first)
    return float(metres), (last - first) / RATE, halted / RATE, len(struck)


def _usual(durations: np.ndarray) -> np.ndarray:
    """For each step, half of a usual stride around it. A limp makes a step, but not a stride, unusual."""
    if len(durations) < 3:
        return np.full(len(durations), durations.mean() if len(durations) else 1)
    halves = (durations[1:] + durations[:-1]) / 2
    return np.array([np.median(halves[max(step - 6, 0) : step + 6]) for step in range(len(durations))])


def _at(signal: np.ndarray, frame: float) -> np.ndarray:
    before = min(int(frame), len(signal) - 2)
    return signal[before] + (frame - before) * (signal[before + 1] - signal[before])


def _slope(bones: np.ndarray) -> np.ndarray:
    """Degrees above the horizontal."""
    return np.degrees(np.arctan2(bones[..., 1], np.hypot(bones[..., 0], bones[..., 2])))


def _signals(figure: Figure, across: np.ndarray) -> dict[str, np.ndarray]:
    """(T, 2 or 1), for the measures that are a range within a stride."""
    thighs, heights = figure.lean(figure["knee"] - figure["hip"]), figure["pelvis"][:, 1:2]
    sideways = np.cumsum((np.gradient(figure["thorax"], axis=0) * across).sum(-1))
    soles, hips = figure["foot"] - figure["heel"], figure["hip"][:, :1] - figure["hip"][:, 1:]
    return {
        "knee_range": thighs - figure.lean(figure["ankle"] - figure["knee"]),
        "hip_range": thighs,
        "foot_lift": figure["ankle"][..., 1] - (heights - detrend(heights, axis=0)),
        "arm_swing": figure.lean(figure["elbow"] - figure["shoulder"]),
        "sway": detrend(sideways)[:, None],
        "foot_range": _slope(soles),
        "trunk_range": figure.lean(figure["thorax"] - figure["pelvis"])[:, None],
        "pelvic_obliquity": _slope(hips),
        "circumduction": ((figure["ankle"] - figure["hip"]) * across[:, None]).sum(-1),
        "bounce": detrend(heights, axis=0),
    }


def _summary(name: str, sides: np.ndarray, values: np.ndarray) -> dict[str, float]:
    """Variability is within a side, so that asymmetry does not count twice."""
    by_side = [values[sides == side] for side in (0, 1) if (sides == side).any()]
    if f"left_{name}" in UNITS:
        left, right = map(np.median, by_side)
        return {f"left_{name}": left, f"right_{name}": right, f"{name}_asymmetry": _asymmetry(left, right)}
    if name in ("stoop", "stride_time", *_BY_STRIDE):
        by_side = by_side if name in _BY_STRIDE else []
        return {name: float(np.mean([np.median(each) for each in by_side] or values))}
    if len(by_side) < 2:  # one foot's steps say little of a walk that may limp
        return {}
    means = [each.mean() for each in by_side]
    found = {name: float(np.mean(means)), f"{name}_asymmetry": _asymmetry(*means)}
    if len(values) > 2:
        deviation = np.sqrt(sum(each.var() * len(each) for each in by_side) / (len(values) - 2))
        found[f"{name}_variability"] = (
            deviation if name == "step_width" else 100 * deviation / max(found[name], 1e-9)
        )
    return found


def _asymmetry(left: float, right: float) -> float:
    """The sides' difference, in per cent of their mean."""
    return 200 * abs(left - right) / max(abs(left) + abs(right), 1e-9)


def _events(bout: int, swings: Sequence[Swing]) -> Iterator[Event]:
    for swing in swings:
        for event, frame in (("off", swing.off), ("strike", swing.strike)):
            if not np.isnan(frame):
                yield Event(bout, float(frame / RATE), SIDES[swing.side], event)


def _barred(findings: Findings, fps: float, is_flat: bool) -> Iterator[tuple[str, str]]:
    """The measures, or families of them, that this recording cannot give, and why."""
    if findings.is_front:
        unseen = (*_DISTANCES, "foot_lift", "double_support", "bounce", *_ANGLES)
        yield from ((name, "it is seen from the front") for name in (*unseen, "halts"))
    elif is_flat:
        yield from (
            (name, "it is seen from the side")
            for name in ("step_width", "sway", "pelvic_obliquity", "circumduction")
        )
    for doubt, reason in findings.doubts:
        yield from ((name, reason) for name in _DOUBTED[doubt])
    if "thorax" in findings.absent:
        yield from (
            (name, "the upper body is not recorded") for name in ("stoop", "trunk_range", "sway", "arm_swing")
        )
    for name, parts in (
        ("knee_range", ["knee"]),
        ("hip_range", ["knee"]),
        ("arm_swing", ["shoulder", "elbow"]),
    ):
        for side, part in ((side, part) for side in SIDES for part in parts):
            if f"{side}_{part}" in findings.absent:
                whose = "the" if all(f"{each}_{part}" in findings.absent for each in SIDES) else f"the {side}"
                yield from (
                    (each, f"{whose} {part} is not seen") for each in (f"{side}_{name}", f"{name}_asymmetry")
                )
    if _lacks(findings, "foot"):
        yield from ((name, "the toes are not recorded") for name in ("double_support", "foot_range"))
    if _lacks(findings, "knee"):
        yield "crouch", "a knee is not seen"
    if _lacks(findings, "heel"):
        yield "foot_range", "the heels are not recorded"
    if fps < _LEAST_FPS:
        yield "double_support", f"it needs {_LEAST_FPS} frames a second"


def _unsteady(
    values: dict[str, float], found: dict[str, list[tuple[int, float]]], figure: Figure, fps: float
) -> Iterator[tuple[str, str]]:
    """Under a tracker's jitter, what the steps do not agree on."""
    scatter = values.get("step_time_variability", 0)
    most = min(_MOST_SCATTER, 8 * len(found["step_time"]) ** 0.5) if figure.is_front else _MOST_SCATTER
    cadence = values.get("cadence", 0)
    if scatter > most or _is_off_the_beat(figure, cadence) or cadence * _STEP_FRAMES > 60 * fps:
        stepwise = ("cadence", "step_count", "step_time", "step_length", "step_width", "double_support")
        reason = "its steps cannot be told from the tracker's jitter"
        yield from ((name, reason) for name in (*stepwise, "walk_ratio"))
    error = values.get("double_support", 0) * values.get("double_support_variability", np.inf) / 100
    if "double_support" in values and error > _MOST_ERROR * len(found["double_support"]) ** 0.5:
        yield "double_support", "the feet jitter too much to time it"


def _too_wide(values: dict[str, float], slack: float) -> Iterator[tuple[str, str]]:
    """Under a tracker's jitter, angles that its faults give far more often than walking does."""
    for family, most in _WIDEST.items():
        for name in (family, *(f"{side}_{family}" for side in SIDES)):
            if values.get(name, 0) > slack * most:
                spoilt = (name, f"{family}_asymmetry", _SAME_JOINTS.get(family, name))
                yield from ((each, "so wide an angle is most likely the tracker's fault") for each in spoilt)


def _is_off_the_beat(figure: Figure, cadence: float) -> bool:
    """The gap between the feet opens once a step, even where a tracker has confused the legs."""
    if figure.is_front or cadence * len(figure) / RATE < 60 * _BEATS:
        return False
    rates, power = periodogram(np.abs(figure.lead), 60 * RATE, nfft=8 * len(figure), detrend="linear")
    beat = rates[power.argmax()]
    is_clear = power[np.abs(rates - beat) < 0.12 * beat].sum() > power.sum() / 2
    return bool(
        is_clear and all(abs(cadence / (each * beat) - 1) > _OFF_BEAT for each in (1, 2))
    )  # 2: a limp


def _lacks(findings: Findings, part: str) -> bool:
    return any(f"{side}_{part}" in findings.absent for side in SIDES)


def _family(name: str) -> str:
    """As `knee_range` is of `left_knee_range` and `knee_range_asymmetry`."""
    for mark in ("left_", "right_", "_asymmetry", "_variability"):
        name = name.replace(mark, "")
    return name


def _is_spoken_for(name: str, others: Sequence[str]) -> bool:
    spreads = ("_asymmetry", "_variability")
    return name.endswith(spreads) and any(
        _family(n) == _family(name) and not n.endswith(spreads) for n in others
    )
