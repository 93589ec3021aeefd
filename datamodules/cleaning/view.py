"""Whether a picture shows the walker from the side or from the front."""

from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from zoo.errors import UnusableWalk
from zoo.motion.skeletons import Skeleton

from .landmarks import bridged, middle, pair, seen, trunk_lengths

# The shoulders' width in trunk lengths is about 0.7 times the sine of the angle from the side.
_SLANTED, _TWISTED, _FRONT = 0.33, 0.45, 0.5
APPROACHING, _RECEDING = (
    1.15,
    1.5,
)  # ratios of size: of someone who walks at the camera; too much for a side view


def view_of(points: np.ndarray, skeleton: Skeleton, fps: float) -> Literal["side", "slant", "front"]:
    """Of (T, J, 2). A patient may walk with a twisted trunk, so the way that it travels counts too."""
    trunks = _sizes(points, skeleton, fps)
    left, right = (points[:, joint] for joint in pair(skeleton, "shoulder"))
    widths = np.nan_to_num((left - right)[:, 0] / trunks)  # a hidden shoulder is behind the other
    hips = middle(points, skeleton, "hip")
    reach = np.nan_to_num(bridged(points[:, pair(skeleton, "ankle")[0]] - hips)) / trunks[:, None]
    stirring = np.linalg.norm(np.gradient(gaussian_filter1d(reach, 0.1 * fps, axis=0), axis=0), axis=1)
    weights = gaussian_filter1d(stirring, fps / 2) * seen(middle(points, skeleton, "shoulder")) + 1e-12

    def while_walking(values: np.ndarray) -> float:
        return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))

    crosses, growth = np.ptp(bridged(hips)[:, 0]) > 3 * np.median(trunks), approach(points, skeleton, fps)
    if while_walking(np.abs(widths)) > _FRONT and not (crosses and growth < _RECEDING):
        return "front"
    breadth = while_walking(np.abs(gaussian_filter1d(widths, fps / 2)))  # the shoulders' swing cancels
    is_slanted = breadth > _TWISTED or growth > _RECEDING if crosses else breadth > _SLANTED
    return "slant" if is_slanted else "side"


def at_one_distance(points: np.ndarray, skeleton: Skeleton, fps: float) -> np.ndarray:
    """Someone who comes nearer grows. This holds them at one size and place, and keeps their sway."""
    sizes = _sizes(points, skeleton, fps)
    hips = bridged(middle(points, skeleton, "hip"))
    return (points - _trend(hips, fps)[:, None]) / sizes[:, None, None] * np.median(sizes)


def approach(points: np.ndarray, skeleton: Skeleton, fps: float) -> float:
    """Its largest size over its smallest, by the legs, which a tracker folds less than the trunk."""
    legs = np.linalg.norm(points[:, pair(skeleton, "hip")] - points[:, pair(skeleton, "ankle")], axis=-1)
    longer = np.fmax(*legs.T)
    if not len(longer := longer[longer > 0]):
        raise UnusableWalk("no frame shows a whole leg")
    seconds = np.array_split(longer, max(min(3, len(longer)), round(len(longer) / fps)))
    sizes = np.quantile([np.median(second) for second in seconds], [0.05, 0.95])
    return float(sizes[1] / sizes[0])


def _sizes(points: np.ndarray, skeleton: Skeleton, fps: float) -> np.ndarray:
    """The trunk's length (T,), without its jitter."""
    trunks = trunk_lengths(points, skeleton)
    known = bridged(np.where(trunks > 0, trunks, np.nan)[:, None])[:, 0]
    steady = median_filter(known, round(0.5 * fps) | 1, mode="nearest")
    return 1 / np.maximum(_trend(1 / steady, fps), 0.2 / steady.max())  # distance changes evenly


def _trend(values: np.ndarray, fps: float) -> np.ndarray:
    """Smooth over a stride, and straight at the ends."""
    reach = min(len(values) - 1, round(2 * fps))
    ends = [np.polyfit(np.arange(reach + 1), part[: reach + 1], 1) for part in (values, values[::-1])]
    before, after = (np.multiply.outer(np.arange(-reach, 0), slope) + start for slope, start in ends)
    padded = np.concatenate([before, values, after[::-1]])
    return gaussian_filter1d(padded, 0.5 * fps, axis=0, mode="nearest")[reach : reach + len(values)]
