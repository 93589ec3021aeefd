"""A walk's usual stride, from a foot's strike to its next: free of frame rate, pace and body size."""

from itertools import pairwise

import numpy as np

from zoo.motion.figure import RATE, Figure
from zoo.motion.measures import Gait
from zoo.motion.skeletons import SIDES
from zoo.motion.units import CURVES, PHASES

_USUAL = (0.7, 1.4)  # of its mean stride
# The measure without which a curve cannot be trusted either.
_WITNESSES = dict(
    zip(
        CURVES,
        (
            "*_hip_range",
            "*_knee_range",
            "foot_range",
            "*_hip_range",
            "*_foot_lift",
            "bounce",
            "stoop",
            "*_arm_swing",
            "*_arm_swing",
        ),
        strict=True,
    )
)


def stride_curves(gait: Gait) -> np.ndarray:
    """(CURVES, PHASES): the median over strides, averaged over the sides that show it. NaN if none does."""
    usual, by_side = 2 * gait.values["step_time"] * RATE, []
    signals = [_signals(figure, gait.leg) for figure in gait.figures]
    for position, side in enumerate(SIDES):
        strikes = [each for each in gait.events if (each.side, each.event) == (side, "strike")]
        strides = [
            _at(
                signals[one.bout][:, position],
                RATE * np.linspace(one.time, other.time, PHASES, endpoint=False),
            )
            for one, other in pairwise(strikes)
            if one.bout == other.bout and _USUAL[0] < (other.time - one.time) * RATE / usual < _USUAL[1]
        ]
        is_shown = [_WITNESSES[name].replace("*", side) not in gait.reasons for name in CURVES]
        by_side += [np.where(is_shown, np.median(strides, axis=0), np.nan).T] if strides else []
    return np.ma.masked_invalid(by_side or [np.full((len(CURVES), PHASES), np.nan)]).mean(0).filled(np.nan)


def _at(signals: np.ndarray, frames: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(frames, np.arange(len(signals)), each) for each in signals.T])


def _signals(figure: Figure, leg: float) -> np.ndarray:
    """(T, 2, CURVES)."""
    thighs, arms = (
        figure.lean(figure["knee"] - figure["hip"]),
        figure.lean(figure["elbow"] - figure["shoulder"]),
    )
    legs, soles = figure["ankle"] - figure["hip"], figure["foot"] - figure["heel"]
    forearms = figure["wrist"] - figure["elbow"]
    curves = (
        thighs,
        thighs - figure.lean(figure["ankle"] - figure["knee"]),
        np.degrees(np.arctan2(soles[..., 1], np.abs(figure.ahead(soles)))),
        figure.ahead(legs) / leg,
        (legs[..., 1] - legs[..., 1].min(axis=1, keepdims=True)) / leg,
        -legs[..., 1].min(axis=1, keepdims=True) / leg,
        figure.lean(figure["thorax"] - figure["pelvis"])[:, None],
        arms,
        np.degrees(np.arctan2(figure.ahead(forearms), -forearms[..., 1])) - arms,
    )
    return np.stack(np.broadcast_arrays(*curves), axis=-1)
