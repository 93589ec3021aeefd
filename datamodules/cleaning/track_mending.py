"""Putting together the tracks that are of one person."""

from typing import NamedTuple

import numpy as np

_HIDDEN = 3.0  # s
_NEAR = 0.3  # body sizes
_SHARED = 0.05  # of a track's frames, in which an estimator may see one person twice


class Sightings(NamedTuple):
    """Each one's frame (N,), place (N, D) and size (N,)."""

    frames: np.ndarray
    places: np.ndarray
    sizes: np.ndarray


def mended_tracks(tracks: list[np.ndarray], seen: Sightings, fps: float) -> list[np.ndarray]:
    """Each is its rows in order of time. They come, and go, in order of their first."""
    return _rejoined(_absorbed(tracks, seen, fps), seen, fps)


def _absorbed(tracks: list[np.ndarray], seen: Sightings, fps: float) -> list[np.ndarray]:
    """Two that take turns along one path are one person, who is seen now whole, now folded."""
    frames, kept = seen.frames, dict[int, list[np.ndarray]]()
    times = [frames[rows] for rows in tracks]
    by_second: dict[int, list[int]] = {}
    for number in sorted(range(len(tracks)), key=lambda number: -len(tracks[number])):
        rows = tracks[number]
        own, seconds = frames[rows], range(int(frames[rows[0]] / fps), int(frames[rows[-1]] / fps) + 1)
        for host in dict.fromkeys(other for second in seconds for other in by_second.get(second, ())):
            theirs = times[host]
            after = np.searchsorted(theirs, own).clip(max=len(theirs) - 1)
            beside, is_new = tracks[host][after], theirs[after] != own
            near = np.abs(frames[beside] - own) < 0.3 * fps
            distances = (
                np.linalg.norm(seen.places[beside] - seen.places[rows], axis=1) / seen.sizes[beside].max()
            )
            takes_turns = (
                near & (own > theirs[0]) & (own < theirs[-1])
            ).any() and is_new.mean() >= 1 - _SHARED
            if takes_turns and np.median(distances[near]) < _NEAR:
                kept[host].append(rows)
                break
        else:
            kept[number], host = [rows], number
        for second in seconds:
            by_second.setdefault(second, []).append(host)
    whole = (
        rows[np.unique(frames[rows], return_index=True)[1]] for rows in map(np.concatenate, kept.values())
    )
    return sorted(whole, key=lambda rows: frames[rows[0]])


def _rejoined(tracks: list[np.ndarray], seen: Sightings, fps: float) -> list[np.ndarray]:
    """A track breaks where someone passes in front. Its sequel starts where it was heading."""
    frames, count = seen.frames, max(4, round(fps / 2))

    def course(rows: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, float]:
        """The mean frame and place of some rows, how it moves by frame, and its size."""
        pace = np.polyfit(frames[rows] - frames[rows[0]], seen.places[rows], 1)[0]
        return frames[rows].mean(), seen.places[rows].mean(axis=0), pace, float(seen.sizes[rows].max())

    whole, waiting = list[np.ndarray](), list[int]()
    for rows in tracks:
        misses, start = {}, frames[rows[0]]
        waiting = [each for each in waiting if start - frames[whole[each][-1]] <= _HIDDEN * fps]
        for number in waiting if len(rows) >= count else ():
            if frames[whole[number][-1]] < min(start + count, frames[rows[-1]]):
                now, place, pace, size = course(rows[:count])
                then, left, going, known = course(whole[number][-2 * count : -count // 2])
                astray = max(np.linalg.norm(place - left - each * (now - then)) for each in (going, pace))
                misses[number] = (
                    astray / max(size, known) + 0.7 * abs(np.log(size / known)) - 0.2 * (now - then) / fps
                )
        if misses and misses[best := min(misses, key=misses.__getitem__)] < _NEAR:
            whole[best] = np.concatenate([whole[best][frames[whole[best]] < start], rows])
        else:
            waiting += [len(whole)] * (len(rows) >= count)
            whole.append(rows)
    return whole
