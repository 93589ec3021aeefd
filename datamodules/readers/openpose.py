"""A folder of OpenPose's per-frame JSON files, as the keypoints of the one person who walks."""

import json
import re
from pathlib import Path

import numpy as np

from zoo.errors import UnusableWalk

_JOINTS = 25
_LOST_AFTER_FRAMES = 30

_Track = dict[int, np.ndarray]
"""One person's keypoints (25, 3), by frame, in order."""


def read_openpose(folder: Path, max_frames: int, max_bytes: int) -> np.ndarray:
    """(T, 25, 3) from the first file's frame on; zeros where a file is absent, damaged or shows nobody."""
    files = _numbered_files(folder)
    first, count = min(files), max(files) - min(files) + 1
    if count > max_frames:
        raise UnusableWalk(f"its files span {count:,} frames, over the limit of {max_frames:,}")
    if sum(file.stat().st_size for file in files.values()) > max_bytes:
        raise UnusableWalk(f"its files take more than the limit of {max_bytes >> 20} MiB")
    tracks = _tracks({number - first: _people(files[number]) for number in sorted(files)})
    if not tracks:
        raise UnusableWalk("none of its JSON files has a person with pose_keypoints_2d")
    walker = max(tracks, key=_movement)
    keypoints = np.zeros((count, _JOINTS, 3))
    keypoints[list(walker)] = list(walker.values())
    return keypoints


def _numbered_files(folder: Path) -> dict[int, Path]:
    files: dict[int, Path] = {}
    for file in sorted(folder.iterdir()):
        number = re.search(r"(\d+)\D*\.json$", file.name, re.IGNORECASE)
        if number and not file.name.startswith("."):
            other = files.setdefault(int(number[1]), file)
            if other != file:
                raise UnusableWalk(f"{other.name} and {file.name} are one frame; give each video a folder")
    if not files:
        raise UnusableWalk("the folder has no numbered OpenPose JSON files")
    return files


def _people(file: Path) -> list[np.ndarray]:
    try:
        listed = json.loads(file.read_bytes())["people"]
        people = [np.array(person["pose_keypoints_2d"], dtype=float).reshape(-1, 3) for person in listed]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []
    for person in people:
        if len(person) not in (0, _JOINTS):
            raise UnusableWalk(f"{file.name} has {len(person)} joints a person; run OpenPose with BODY_25")
    people = [np.where(np.isfinite(person).all(axis=1, keepdims=True), person, 0) for person in people]
    return [person for person in people if (person[:, 2] > 0).any()]


def _tracks(frames: dict[int, list[np.ndarray]]) -> list[_Track]:
    """OpenPose lists people in any order, so each joins the nearest person of the frames before."""
    if all(len(people) <= 1 for people in frames.values()):
        alone = {frame: people[0] for frame, people in frames.items() if people}
        return [alone] if alone else []
    tracks: list[_Track] = []
    recent: list[_Track] = []
    for frame, people in frames.items():
        recent = [track for track in recent if frame - next(reversed(track)) <= _LOST_AFTER_FRAMES]
        pairs = sorted(
            (_distance(next(reversed(track.values())), person), t, p)
            for t, track in enumerate(recent)
            for p, person in enumerate(people)
        )
        unmatched = dict(enumerate(people))
        for distance, t, p in pairs:
            if distance < 0.5 and p in unmatched and frame not in recent[t]:
                recent[t][frame] = unmatched.pop(p)
        new = [{frame: person} for person in unmatched.values()]
        tracks += new
        recent += new
    return tracks


def _distance(one: np.ndarray, other: np.ndarray) -> float:
    """The mean distance between the joints that both show, in body heights."""
    both = (one[:, 2] > 0) & (other[:, 2] > 0)
    height = max(np.ptp(person[person[:, 2] > 0, 1]) for person in (one, other))
    if not both.any() or height == 0:
        return np.inf
    return float(np.linalg.norm(one[both, :2] - other[both, :2], axis=1).mean() / height)


def _movement(track: _Track) -> float:
    """How widely the joints range across the picture: most for the walker, least for an onlooker."""
    x, _, confidence = np.array(list(track.values())).T
    return float(np.ma.masked_array(x, confidence <= 0).std(axis=1).sum())
