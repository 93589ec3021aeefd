"""From a file's points to the joints of a known skeleton: by name, as declared, or by their number."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from zoo.errors import UnusableWalk
from zoo.motion.names import landmarks_of
from zoo.motion.skeletons import NAMED, SIDES, SKELETONS

from ..readers.recording import Recording
from ..readers.wide_csv import split_columns
from .declared import Declared, Log, Undeclared
from .orientation import stands

_SAVED = {"coco_wholebody": (23, 133), "halpe26": (26, 136)}  # with the face and hands that follow
# From the middle of the front of the pelvis to a hip's centre, in its widths (Bell et al., 1990).
_HIP_BACK, _HIP_DOWN, _HIP_OUT = 0.19, 0.30, 0.36


def with_skeleton(recording: Recording, declared: Declared, log: Log) -> Recording:
    """Its `skeleton` is set, and its `points` are (N, J, 2 to 4) in that skeleton's order."""
    assert recording.points is not None
    names, wanted = declared.names or recording.names, declared.skeleton
    if recording.points.ndim == 2:
        if not (wanted or names):
            raise Undeclared("skeleton", why="its columns have no names")
        counts = (len(names),) if names else _counts(str(wanted))
        width = recording.points.shape[1]
        recording = split_columns(recording, max(n for n in counts if 2 * n <= width or n == counts[0]))
    points = recording.points
    assert points is not None
    if points.ndim != 3 or not 2 <= points.shape[2] <= 5:
        raise UnusableWalk(f"it has the shape {points.shape}, not (frames, joints, 2 to 4)")
    recording = replace(recording, points=points[..., :4])
    if declared.names and len(declared.names) != points.shape[1]:
        raise UnusableWalk(f"it has {points.shape[1]} joints, but its skeleton names {len(declared.names)}")
    if names and (lacking := _lacking(names)) is None:
        return _by_name(_apart(replace(recording, names=names)), log)
    skeleton = wanted or recording.skeleton
    if not skeleton and names and (declared.names or not _fitting_count(points)):
        raise UnusableWalk(
            f"none of its names is known as the {lacking} ({', '.join(names[:6])}, ...); "
            "give skeleton a text file that calls its joints left_hip, left_knee and so on"
        )
    skeleton = skeleton or _by_count(points, log)
    if points.shape[1] not in _counts(skeleton):
        raise UnusableWalk(
            f"it has the shape {points.shape}, but {skeleton} needs (frames, {_counts(skeleton)[-1]}, 2 or 3)"
        )
    return replace(recording, points=points[:, : _counts(skeleton)[0], :4], skeleton=skeleton)


def _counts(skeleton: str) -> tuple[int, ...]:
    return _SAVED.get(skeleton, (len(SKELETONS[skeleton].joints),))


def _fitting_count(points: np.ndarray) -> list[str]:
    return [name for name in SKELETONS if name != NAMED and points.shape[1] in _counts(name)]


def _by_count(points: np.ndarray, log: Log) -> str:
    """Two skeletons of one size put the legs in different places, so only one of them stands up."""
    candidates, sample = _fitting_count(points), points[:: 1 + len(points) // 500, :, :3]
    fitting = (
        candidates
        if len(candidates) == 1
        else [name for name in candidates if stands(sample, SKELETONS[name])]
    )
    if len(fitting) != 1:
        raise Undeclared(
            "skeleton", why=f"its {points.shape[1]} joints fit {' or '.join(candidates) or 'no known one'}"
        )
    log.tell("joints", f"its {points.shape[1]} joints are read as {fitting[0]}")
    return fitting[0]


def _lacking(names: tuple[str, ...]) -> str | None:
    """A part without which no walk can be measured."""
    found = landmarks_of(names)
    for side in SIDES:
        for parts in (("hip", "asis", "trochanter"), ("ankle", "heel")):
            if not any(f"{side}_{part}" in found for part in parts):
                return f"{side} {parts[0]}"
    return None


def _apart(recording: Recording) -> Recording:
    """Several people's points may lie side by side, as `ann:LKNE` and `bob:LKNE`."""
    assert recording.names is not None and recording.points is not None
    by_owner: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(recording.names):
        owner, _, own = name.rpartition(":")
        by_owner[owner].setdefault(own, column)
    bodies = [own for own in by_owner.values() if _lacking(tuple(own)) is None]
    if len(bodies) < 2:
        return recording
    names, count = tuple(dict.fromkeys(name for own in bodies for name in own)), len(recording.points)
    padded = np.pad(recording.points.astype(float), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    return replace(
        recording.rows(np.tile(np.arange(count), len(bodies))),
        points=np.concatenate([padded[:, [own.get(name, -1) for name in names]] for own in bodies]),
        people=np.repeat(np.arange(len(bodies)), count),
        names=names,
    )


def _by_name(recording: Recording, log: Log) -> Recording:
    assert recording.names is not None and recording.points is not None
    points, columns = recording.points, {}
    for landmark, candidates in landmarks_of(recording.names).items():
        shown = np.array([np.isfinite(points[:, column, 0]).mean() for column in candidates])
        if shown.any():  # of two markers for one place, the better named, unless it is often lost
            columns[landmark] = candidates[int(np.argmax(shown >= 0.9 * shown.max()))]
    for landmark, other in (("thorax", "neck"), ("head_top", "head"), ("head_base", "head")):
        if other in columns:
            columns.setdefault(landmark, columns[other])
    for name in sorted(_fitting_count(points), key=lambda name: -len(SKELETONS[name].joints)):
        if columns.keys() >= set(SKELETONS[name].joints):
            order = [columns[joint] for joint in SKELETONS[name].joints]
            return replace(recording, points=points[:, order], skeleton=name)
    found = {landmark: points[:, column].astype(float) for landmark, column in columns.items()}
    for place in found.values():
        place[(place[:, : 3 if recording.is_3d else 2] == 0).all(axis=1) & ("pelvis" not in found)] = np.nan
    _derive(found, bool(recording.is_3d), log)
    nothing = np.full((len(points), points.shape[2]), np.nan)
    named = np.stack([found.get(joint, nothing) for joint in SKELETONS[NAMED].joints], axis=1)
    return replace(recording, points=named, skeleton=NAMED)


def _derive(found: dict[str, np.ndarray], is_3d: bool, log: Log) -> None:
    """Joints that markers only surround."""

    def mean(*parts: str) -> np.ndarray | None:
        names = [part.replace("*", side) for part in parts for side in SIDES]
        return np.mean([found[name] for name in names], axis=0) if found.keys() >= set(names) else None

    def first(joint: str, *choices: np.ndarray | None) -> None:
        if (place := next((choice for choice in choices if choice is not None), None)) is not None:
            found[joint] = place

    for side in SIDES:
        heel = f"{side}_heel"
        first(
            f"{side}_ankle",
            found.get(f"{side}_ankle"),
            mean(heel, heel, heel, f"{side}_foot"),
            found.get(heel),
        )
    front, feet = mean("*_asis"), mean("*_ankle")
    first("sacrum", mean("*_psis"), found.get("sacrum"))
    if mean("*_hip") is None and is_3d and front is not None and feet is not None and "sacrum" in found:
        found |= _hip_centres(found["left_asis"], found["right_asis"], found["sacrum"], feet)
        log.tell("joints", "the hips are placed from the pelvis's markers")
    for side in SIDES:
        first(f"{side}_hip", *(found.get(f"{side}_{part}") for part in ("hip", "trochanter", "asis")))
    first("pelvis", mean("*_hip"))
    first("thorax", mean("*_shoulder"), found.get("thorax"), mean("nape", "sternum"))
    first("face", found.get("face"), mean("*_forehead"), found.get("head"))


def _hip_centres(
    left: np.ndarray, right: np.ndarray, back: np.ndarray, feet: np.ndarray
) -> dict[str, np.ndarray]:
    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

    front, across = (left + right) / 2, (left - right)[:, :3]
    width = np.linalg.norm(across, axis=1, keepdims=True)
    down = unit(np.cross(across, (front - back)[:, :3]))
    behind = np.cross(unit(across), down)
    down *= np.sign(np.nansum(down * (feet - front)[:, :3]))  # whatever the axes' handedness
    middle = width * (_HIP_BACK * behind + _HIP_DOWN * down)
    shifts = (middle + sign * _HIP_OUT * across for sign in (1, -1))
    return {
        f"{side}_hip": front + np.pad(shift, ((0, 0), (0, front.shape[1] - 3)))
        for side, shift in zip(SIDES, shifts, strict=True)
    }
