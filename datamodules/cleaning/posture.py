"""Finding a bout's front and its vertical, and its travel where the recording has none."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.spatial.transform import Rotation

from zoo.motion.figure import RATE, UP, Figure

from .bout import Bout

_LEAST_PATH = 0.8  # m, for the line of travel to show a tilt
_LEVEL, _UPRIGHT = 1.5, 4.0  # degrees within which a path counts as level, and the legs as upright
_USUAL_LEAN = 4.0  # degrees by which a walker's hips are ahead of the ankles, on average
_FLAT = (0.2, 0.65)  # the part of a swing in which the other foot is flat on the ground


def frontness(figure: Figure) -> float:
    """How far the knees bend, and the toes point, the way that it is taken to face; in leg lengths."""
    knees = figure.ahead(figure["knee"] - (figure["hip"] + figure["ankle"]) / 2).mean()
    toes = figure.ahead(figure["foot"] - figure["heel"]).mean()
    return float(knees + toes / 4) / max(figure.leg_length, 1e-9)


def travel(figure: Figure) -> complex:
    """In metres: forward, plus i times to the left."""
    x, _, z = np.gradient(figure["pelvis"], axis=0).T
    return complex(((z + 1j * x) * np.exp(-1j * figure.facing)).sum())


def straddle(figure: Figure) -> float:
    """How far apart sideways the feet come, in metres."""
    apart = figure["ankle"][:, 0] - figure["ankle"][:, 1]
    return float(np.quantile(np.abs((apart * np.cross(UP, figure.forward)).sum(axis=1)), 0.9))


def ground_speeds(bout: Bout) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each step (S,): its frame, and the forward speeds of the foot on the ground and of the pelvis."""
    figure, rows = bout.figure, []
    feet, pelvis = figure.velocity("ankle"), figure.velocity("pelvis")
    usual = np.median([swing.end - swing.start for swing in bout.swings] or [0])
    for swing in bout.swings:
        if 0.7 * usual <= (length := swing.end - swing.start) <= 1.6 * usual and length > 3:
            flat = slice(*(swing.start + round(share * length) for share in _FLAT))
            rows.append((swing.start + length / 2, feet[flat, 1 - swing.side].mean(), pelvis[flat].mean()))
    frames, ground, body = np.reshape(rows, (-1, 3)).T
    return frames, ground, body


def with_travel(bout: Bout, frames: np.ndarray, ground: np.ndarray) -> Bout:
    """Carried along, so that the foot on the ground stands still."""
    steady = median_filter((ground[1:] + ground[:-1]) / 2, 5, mode="mirror")
    speed = np.interp(np.arange(len(bout.figure)), (frames[1:] + frames[:-1]) / 2, -steady)
    shift = np.cumsum(speed[:, None] * bout.figure.forward, axis=0) / RATE
    if np.ptp(bout.figure["pelvis"][:, 1]) < 1e-3:  # it is centred on the hips, whose rise the feet now have
        shift[:, 1] = -gaussian_filter1d(bout.figure["ankle"][..., 1].min(axis=1), 0.04 * RATE)
    own = np.arange(len(bout)) * RATE / bout.fps
    beyond = np.maximum(own - len(shift) + 1, 0)[:, None] * (shift[-1] - shift[-2])
    return bout.moved(
        np.column_stack([np.interp(own, np.arange(len(shift)), axis) for axis in shift.T]) + beyond
    )


def tilt(figure: Figure, has_travel: bool) -> tuple[np.ndarray, bool]:
    """The true vertical (3,), and whether it is known.

    The line of travel gives the tilt along it, unless the legs show that the ground itself slopes.
    Across it, and with no travel, there are only the legs, which are upright to a few degrees.
    """
    pelvis = figure["pelvis"] - figure["pelvis"].mean(axis=0)
    legs = (figure["hip"] - figure["ankle"]).mean(axis=(0, 1))
    along = np.linalg.svd(pelvis * [1, 0, 1], full_matrices=False)[2][0]
    if not has_travel or np.ptp(pelvis @ along) < _LEAST_PATH:
        lean = np.degrees(np.arctan2(figure.ahead(figure["hip"] - figure["ankle"]).mean(), legs[1]))
        return UP, bool(abs(lean - _USUAL_LEAN) < 2 * _UPRIGHT)
    across = np.cross(UP, along)
    rise, (lean, list_) = (
        np.polyfit(pelvis @ along, pelvis[:, 1], 1)[0],
        legs @ np.array([along, across]).T / legs[1],
    )
    is_slope = _degrees(rise) > _UPRIGHT and _degrees(lean + rise) > _degrees(lean) + _UPRIGHT
    vertical = (
        UP
        - along * rise * (_degrees(rise) > _LEVEL and not is_slope)
        + across * list_ * (_degrees(list_) > _UPRIGHT)
    )
    return vertical / np.linalg.norm(vertical), True


def levelled(bout: Bout, vertical: np.ndarray) -> Bout:
    turn = Rotation.align_vectors([UP], [vertical])[0].as_matrix()
    if bout.figure.is_flat:
        turn[0], turn[:, 0] = np.eye(3)[0], np.eye(3)[0]  # exactly, so that it stays a picture
    return bout.turned(turn, about=bout.figure["pelvis"][0])


def _degrees(slope: float) -> float:
    return float(np.degrees(np.arctan(abs(slope))))
