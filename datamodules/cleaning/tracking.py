"""Who is who. Estimators list people in any order, so each sighting joins the track that it continues."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from .landmarks import seen
from .track_mending import Sightings, mended_tracks

_LOST_AFTER = 1.0  # s
_NEAR, _DRIFT = 0.3, 0.4  # body sizes from where it was expected; more of them for each second unseen
_MEMORY = 0.3  # s, of a track's velocity and size
_FEWEST_JOINTS = 4
_MOST_AT_ONCE = 30  # the largest people of a frame


@dataclass
class _Track:
    rows: list[int]
    frame: int
    pose: np.ndarray
    size: float
    velocity: np.ndarray = field(init=False)
    trusted: int = field(init=False)

    def __post_init__(self) -> None:
        self.velocity, self.trusted = np.zeros(self.pose.shape[1]), self.frame

    def follow(self, row: int, frame: int, pose: np.ndarray, size: float, fps: float) -> None:
        """A sighting that is partial, or of another size, may mix two who overlap: it teaches little."""
        elapsed, both = frame - self.frame, seen(pose) & seen(self.pose)
        is_whole = len(self.rows) < 5 or (
            both.sum() > 0.75 * seen(self.pose).sum() and 0.8 < size / self.size < 1.25
        )
        weight = min(1, max(elapsed / fps / _MEMORY, 1 / len(self.rows)))
        expected = self.pose + self.velocity * elapsed
        self.size += weight * (size - self.size) * (1 if is_whole else 0.2)
        if is_whole or frame - self.trusted > _LOST_AFTER * fps / 2:
            self.velocity += (
                weight * np.median((pose - expected)[both], axis=0) / max(frame - self.trusted, 1)
            )
            self.trusted, expected = frame, pose
        self.rows.append(row)
        self.frame, self.pose = frame, expected


def tracks_of(points: np.ndarray, frames: np.ndarray, fps: float, is_chosen: bool) -> list[np.ndarray]:
    """The rows of each person among sightings (N, J, D), in order of their first appearance.

    With `is_chosen`, one sighting a frame is one person: whoever saved them has chosen.
    """
    usable = np.flatnonzero(seen(points).any(axis=1))
    usable = usable[np.argsort(frames[usable], kind="stable")]
    if is_chosen and np.all(np.diff(frames[usable]) > 0):
        return [usable] if len(usable) else []
    usable = usable[seen(points[usable]).sum(axis=1) >= _FEWEST_JOINTS]
    sizes = np.zeros(len(points))
    sizes[usable] = (np.nanmax(points[usable], axis=1) - np.nanmin(points[usable], axis=1)).max(axis=1)
    tracks: list[_Track] = []
    recent: list[_Track] = []
    for rows in np.split(usable, 1 + np.flatnonzero(np.diff(frames[usable]))) if len(usable) else []:
        frame, rows = int(frames[rows[0]]), rows[np.argsort(-sizes[rows])[:_MOST_AT_ONCE]]
        recent = [track for track in recent if frame - track.frame <= _LOST_AFTER * fps][-3 * _MOST_AT_ONCE :]
        unmatched = dict.fromkeys(rows.tolist())
        for track, row in _matches(recent, points[rows], sizes[rows], frame, fps):
            track.follow(int(rows[row]), frame, points[rows[row]], sizes[rows[row]], fps)
            del unmatched[rows[row]]
        new = [_Track([row], frame, points[row], sizes[row]) for row in unmatched if sizes[row] > 0]
        tracks += new
        recent += new
    places = np.zeros((len(points), points.shape[2]))
    places[usable] = np.nanmedian(points[usable], axis=1)
    if points.shape[2] == 2:  # where it stands, which folding does not change
        places[usable, 1] = np.nanmax(points[usable, :, 1], axis=1)
    return mended_tracks([np.array(track.rows) for track in tracks], Sightings(frames, places, sizes), fps)


def _matches(
    tracks: list[_Track], people: np.ndarray, sizes: np.ndarray, frame: int, fps: float
) -> list[tuple[_Track, int]]:
    if not tracks:
        return []
    elapsed = np.array([frame - track.frame for track in tracks])
    expected = np.stack(
        [track.pose + track.velocity * gap for track, gap in zip(tracks, elapsed, strict=True)]
    )
    known = np.array([track.size for track in tracks])[:, None]
    apart = np.linalg.norm(expected[:, None] - people, axis=-1)
    shared = np.isfinite(apart).sum(axis=-1)
    # Over the two thirds of the joints that fit best, since an estimator often folds or loses the rest.
    best = np.maximum(2 * shared // 3, 1)
    sums = np.take_along_axis(np.nan_to_num(np.sort(apart, axis=-1)).cumsum(axis=-1), best[..., None] - 1, -1)
    distance = sums[..., 0] / best / np.maximum(known, sizes)
    distance += 0.3 * np.abs(np.log(np.maximum(sizes, 1e-9) / known)).clip(max=0.4)
    allowed = (shared >= _FEWEST_JOINTS - 1) & (distance < _NEAR + _DRIFT * elapsed[:, None] / fps)
    # Where two fit alike, the track that was seen lately and for long wins over a scrap.
    doubt = 0.15 * elapsed / fps + 0.1 / np.array([len(track.rows) for track in tracks]) ** 0.5
    pairs = zip(*linear_sum_assignment(np.where(allowed, distance + doubt[:, None], 1.0)), strict=True)
    return [(tracks[track], person) for track, person in pairs if allowed[track, person]]
