"""Cutting a sequence of frames into clips."""

import numpy as np

from zoo.data import Clips


def cut(frames: np.ndarray, length: int | None) -> Clips:
    """Consecutive clips of (T, ...) from frame 0, dropping the remainder; a short walk is padded with zeros."""
    length = length or len(frames)
    count = max(1, len(frames) // length)
    valid = min(len(frames), count * length)
    x = np.zeros((count * length, *frames.shape[1:]))
    x[:valid] = frames[:valid]
    return Clips(x.reshape(count, length, *x.shape[1:]), (np.arange(len(x)) < valid).reshape(count, length))


def capped(clips: Clips, most: int | None) -> Clips:
    """At most so many clips: the middle one of each equal stretch of the walk."""
    count = len(clips.x)
    if most is None or count <= most:
        return clips
    kept = ((np.arange(most) + 0.5) * count / most).astype(int)
    return Clips(clips.x[kept], clips.mask[kept])


def fit_to_box(points: Clips) -> np.ndarray:
    """Map each clip's points (K, T, J, 2), padding too, so that the valid ones span [-1, 1]."""
    valid = points.mask[:, :, None, None]
    low = np.where(valid, points.x, np.inf).min((1, 2), keepdims=True)
    high = np.where(valid, points.x, -np.inf).max((1, 2), keepdims=True)
    side = np.maximum((high - low).max(-1, keepdims=True), 1e-9)
    return np.clip((2 * points.x - low - high) / side, -1, 1)
