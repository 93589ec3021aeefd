"""The arrays in one recording: a `.npy`, a `.npz`, or a folder of OpenPose frames."""

import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from zoo.errors import UnusableWalk

from .openpose import read_openpose

MAX_BYTES = 512 * 2**20  # of a file, and of the arrays that are unpacked from it
MAX_FRAMES = 200_000

_JOINTS = ("keypoints", "joints")
_POSES = ("pose", "poses")
_AMASS_RATES = ("mocap_framerate", "mocap_frame_rate")
_RATES = ("fps", *_AMASS_RATES)
_AMASS_POSE_VALUES = 156

# What NumPy and zipfile raise for a file that is cut short, altered or encrypted.
_DAMAGE = (ValueError, EOFError, MemoryError, RuntimeError, OverflowError, SyntaxError, TokenError)
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Recording:
    """Arrays as they were saved, frames first, and what the file itself says about them."""

    joints: np.ndarray | None = None
    pose: np.ndarray | None = None
    trans: np.ndarray | None = None
    fps: float | None = None
    skeleton: str | None = None
    up: str = "y"

    def cut(self, start: int | None, end: int | None) -> "Recording":
        arrays = {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        count = min(map(len, arrays.values()))
        if (start or 0) >= count or (end or 0) > count:
            raise UnusableWalk(f"start or end lies beyond its {count} frames")
        return replace(
            self, **{name: array[start:end] for name, array in vars(self).items() if name in arrays}
        )


def read_recording(path: Path) -> Recording:
    try:
        if path.is_dir():
            return Recording(joints=read_openpose(path, MAX_FRAMES, MAX_BYTES), skeleton="body25")
        if not path.is_file():
            raise UnusableWalk(f"no such file or folder (looked in {path.parent})")
        if path.suffix.lower() not in (".npy", ".npz"):
            raise UnusableWalk("a recording is a .npy, a .npz or a folder of OpenPose JSON files")
        _limit_size(path.stat().st_size, "it takes")
        if path.suffix.lower() == ".npz":
            return _from_archive(_unpack(path))
        with path.open("rb") as file:
            return Recording(joints=_frames(_array(file), "array"))
    except UnusableWalk:
        raise
    except OSError as problem:
        raise UnusableWalk(f"it cannot be read ({problem.strerror or problem})") from None
    except (*_DAMAGE, *_ZIP_DAMAGE) as problem:
        raise UnusableWalk(f"it is damaged, or not a NumPy file ({str(problem)[:100]})") from None


def _limit_size(size: int, verb: str) -> None:
    if size > MAX_BYTES:
        raise UnusableWalk(f"{verb} {size >> 20} MiB, over the limit of {MAX_BYTES >> 20} MiB")


def _array(file: IO[bytes]) -> np.ndarray:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as problem:
        if "allow_pickle" in str(problem):
            raise UnusableWalk("it holds pickled objects, which are never loaded; save numbers") from None
        raise


def _unpack(path: Path) -> dict[str, np.ndarray]:
    """Only the arrays that are of use, so that the others may be anything."""
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if not members.keys() & {*_JOINTS, *_POSES}:
            held = ", ".join(list(members)[:10]) or "nothing"
            raise UnusableWalk(f"it needs an array named keypoints, joints, pose or poses, but holds {held}")
        wanted = [name for name in (*_JOINTS, *_POSES, "trans", *_RATES) if name in members]
        _limit_size(sum(members[name].file_size for name in wanted), "it unpacks to")
        arrays = {}
        for name in wanted:
            with archive.open(members[name]) as file:
                arrays[name] = _array(file)
        return arrays


def _from_archive(arrays: dict[str, np.ndarray]) -> Recording:
    def first(*names: str) -> np.ndarray | None:
        return next((_frames(arrays[name], name) for name in names if name in arrays), None)

    rate = next((arrays[name] for name in _RATES if name in arrays), None)
    if rate is not None and (rate.size != 1 or rate.dtype.kind not in "fiu"):
        raise UnusableWalk("the frame rate in it is not one number")
    fps = None if rate is None else float(rate.item())
    joints, pose, trans = first(*_JOINTS), first(*_POSES), first("trans")
    if pose is None or trans is None:
        if joints is None:
            raise UnusableWalk("it holds an SMPL pose but no trans")
        return Recording(joints=joints, fps=fps)
    amass = pose.shape[1:] == (_AMASS_POSE_VALUES,) or any(name in arrays for name in _AMASS_RATES)
    return Recording(joints, pose, trans, fps, "smpl", "z" if amass else "y")


def _frames(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype.kind not in "fiu" or array.ndim == 0:
        raise UnusableWalk(f"its {name} is not a sequence of numbers")
    if len(array) == 0:
        raise UnusableWalk("it has no frames")
    if len(array) > MAX_FRAMES:
        raise UnusableWalk(f"it has {len(array):,} frames, over the limit of {MAX_FRAMES:,}")
    return array
