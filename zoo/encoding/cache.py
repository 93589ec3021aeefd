"""Frozen features on disk, by content."""

import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np

from zoo.encoding.data import Clips
from zoo.encoding.loading import LoadedEncoder
from zoo.encoding.source import code_digest
from zoo.files.storage import atomic, cache_dir
from zoo.registry import ENCODERS

VERSION = 1  # raise it when the way from clips to a walk's features changes outside an encoder's own code


class FeatureCache:
    """One encoder's features, one small file for each view of a walk.

    An entry is named by the clips themselves. That covers all that shapes them (the walk, the body, the
    view and its seed, the cap, input statistics) without a list that could miss something.
    """

    def __init__(self, encoder: LoadedEncoder, precision: str) -> None:
        identity = {
            "version": VERSION,
            "name": encoder.name,
            "code": code_digest(ENCODERS.factory(encoder.name)),
            "arguments": encoder.arguments,
            "weights": encoder.digest,
            "pool": encoder.module.pool,
            "precision": precision,
        }
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        self.folder = cache_dir() / "features" / digest[:32]

    @staticmethod
    def key(clips: Clips) -> str:
        digest = hashlib.sha256(str(clips.x.shape).encode())
        digest.update(clips.x.tobytes())
        digest.update(clips.mask.tobytes())
        return digest.hexdigest()[:32]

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
