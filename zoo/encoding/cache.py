"""Frozen features on disk, by content."""

import hashlib
import zipfile
from pathlib import Path

import numpy as np

from zoo.files.identity import identity
from zoo.files.storage import atomic, cache_dir

VERSION = 2  # raise it when the way from a clip to its features changes outside an encoder's own code


def clip_key(x: np.ndarray, mask: np.ndarray) -> str:
    """A clip is named by its bytes. That covers all that shapes it, without a list that could miss a part."""
    digest = hashlib.sha256(str(x.shape).encode())
    digest.update(x.tobytes())
    digest.update(mask.tobytes())
    return digest.hexdigest()[:32]


class FeatureCache:
    """The features of the encoder with this fingerprint, one small file for each clip."""

    def __init__(self, fingerprint: str, precision: str) -> None:
        self.folder = cache_dir() / "features" / identity(VERSION, fingerprint, precision)

    def get(self, key: str) -> np.ndarray | None:
        """The features (D,), or None if they are absent or fail the archive's checksum."""
        try:
            with zipfile.ZipFile(self._path(key)) as archive:
                return np.frombuffer(archive.read(key), np.float32)
        except (OSError, EOFError, KeyError, RuntimeError, ValueError, zipfile.BadZipFile):
            return None

    def put(self, key: str, features: np.ndarray) -> None:
        with atomic(self._path(key)) as partial, zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(key, features.astype(np.float32).tobytes())

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.zip"
