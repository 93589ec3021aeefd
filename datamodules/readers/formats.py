"""From a path to the reader of its format."""

import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError

from zoo.errors import UnusableWalk, ZooError

from .arrays import read_npy, read_npz
from .bvh import read_bvh
from .c3d import read_c3d
from .estimator_json import read_json
from .openpose import read_openpose
from .recording import Recording, limit_size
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
}
# What parsers raise for a file that is cut short, altered or encrypted.
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, MemoryError, RuntimeError, OverflowError),
    *(SyntaxError, TokenError, StopIteration, ZeroDivisionError, zipfile.BadZipFile, zlib.error),
)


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
        limit_size(size)
        return READERS[suffix](path)
    except UnusableWalk:
        raise
    except ZooError as problem:
        raise UnusableWalk(str(problem).replace(str(path), "it")) from None
    except OSError as problem:
        raise UnusableWalk(f"it cannot be read ({problem.strerror or problem})") from None
    except _DAMAGE as problem:
        cause = " ".join(str(problem).split())[:100] or type(problem).__name__
        raise UnusableWalk(f"it is damaged, or not a {suffix} recording ({cause})") from None
