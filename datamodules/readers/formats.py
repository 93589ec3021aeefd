"""From a path to the reader of its format."""

from collections.abc import Callable
from pathlib import Path

from zoo.errors import UnusableWalk, ZooError, is_disk_full

from . import video
from .arrays import read_npy, read_npz
from .bvh import read_bvh
from .c3d import read_c3d
from .estimator_json import read_json
from .openpose import read_openpose
from .recording import DAMAGE, CannotRead, Recording, limit_size
from .smpl_files import read_gvhmr, read_wham
from .trc import read_trc
from .wide_csv import read_wide_csv

READERS: dict[str, Callable[[Path], Recording]] = {
    ".npy": read_npy,
    ".npz": read_npz,
    ".c3d": read_c3d,
    ".trc": read_trc,
    ".bvh": read_bvh,
    ".csv": read_wide_csv,
    ".tsv": read_wide_csv,
    ".json": read_json,
    ".pt": read_gvhmr,
    ".pkl": read_wham,
    **dict.fromkeys(video.SUFFIXES, video.read_video),
}


def read_recording(path: Path) -> Recording:
    suffix = path.suffix.lower()
    try:
        if path.is_dir():
            return read_openpose(path)
        if not path.is_file():
            raise UnusableWalk(f"no such file or folder (looked in {path.parent})")
        if suffix not in READERS:
            raise UnusableWalk(
                f"a recording is one of {', '.join(READERS)}, or a folder of OpenPose JSON files"
            )
        if not (size := path.stat().st_size):
            raise UnusableWalk("it is empty")
        limit_size(size, most=video.MAX_BYTES if suffix in video.SUFFIXES else None)
        return READERS[suffix](path)
    except (UnusableWalk, CannotRead):
        raise
    except ZooError as problem:
        raise UnusableWalk(str(problem).replace(str(path), "it")) from None
    except OSError as problem:
        if is_disk_full(problem):
            raise
        raise UnusableWalk(f"it cannot be read ({problem.strerror or problem})") from None
    except DAMAGE as problem:
        cause = " ".join(str(problem).split())[:100] or type(problem).__name__
        raise UnusableWalk(f"it is damaged, or not a {suffix} recording ({cause})") from None
