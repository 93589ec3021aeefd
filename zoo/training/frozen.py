"""A frozen encoder's features: from memory, else from the cache, else encoded."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from zoo.console import progress
from zoo.data import ORIGINAL, Clips, Data
from zoo.encoder_factory import LoadedEncoder
from zoo.errors import ZooError
from zoo.motion.walk import Walk
from zoo.runs.cache import FeatureCache
from zoo.training.inference import encode
from zoo.training.precision import choose_precision, in_precision
from zoo.training.statistics import InputStatistics, feed


class FrozenFeatures:
    def __init__(self, encoder: LoadedEncoder, data: Data, device: torch.device, precision: str) -> None:
        self.encoder = encoder
        self.data = data
        self.device = device
        self.precision = choose_precision(precision, encoder.module, device)
        self.cache = FeatureCache(encoder, self.precision)
        self.statistics: InputStatistics | None = None
        self.encoded: list[int] = []
        """The clips of each pass of the encoder."""
        self._keys: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        self._features: dict[str, np.ndarray] = {}

    def standardised(self, statistics: InputStatistics | None) -> "FrozenFeatures":
        """The same encoder and tally, on input that is z-scored by `statistics`."""
        if statistics is None:
            return self
        sibling = copy.copy(self)
        sibling.statistics, sibling._keys = statistics, {}
        return sibling

    def of(self, walks: Sequence[Walk], views: tuple[str, ...] = ORIGINAL) -> list[np.ndarray]:
        """For each walk, the features (V, D) of those views that it allows."""
        self.prepare(walks, views)
        return [np.stack([self._features[key] for key in self._keys[walk.digest, views]]) for walk in walks]

    def prepare(self, walks: Sequence[Walk], views: tuple[str, ...] = ORIGINAL) -> None:
        """Bring these walks' features into memory."""
        new = {walk.digest: walk for walk in walks if (walk.digest, views) not in self._keys}
        self.data.check(list(new.values()), self.encoder.module.input, self.encoder.name)
        keys: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        missing: dict[str, tuple[Walk, int]] = {}
        for walk in new.values():
            for clips in self._clips(walk, views):
                key = self.cache.key(clips)
                keys.setdefault((walk.digest, views), []).append(key)
                if key not in self._features and key not in missing and not self._load(key):
                    missing[key] = walk, len(clips.x)
        if missing:
            self._encode(missing, views)
        self._keys |= keys

    def _clips(self, walk: Walk, views: tuple[str, ...]) -> list[Clips]:
        return feed(self.data, self.encoder.module.input, self.statistics)(walk, views)

    def _load(self, key: str) -> bool:
        features = self.cache.get(key)
        if features is not None:
            self._features[key] = features
        return features is not None

    def _encode(self, missing: dict[str, tuple[Walk, int]], views: tuple[str, ...]) -> None:
        def remade() -> Iterator[Clips]:
            """Clips are cheap to make again and too large to keep."""
            pending = set(missing)
            for walk in dict.fromkeys(walk for walk, _ in missing.values()):
                for clips in self._clips(walk, views):
                    if (key := self.cache.key(clips)) in pending:
                        pending.remove(key)
                        yield clips

        total = sum(count for _, count in missing.values())
        with progress(f"Encoding with {self.encoder.name}", total) as advance:
            results = encode(
                in_precision(self.precision, self.encoder.module), remade(), self.device, advance
            )
            for (key, (walk, _)), features in zip(missing.items(), results, strict=True):
                if not np.isfinite(features).all():
                    raise ZooError(
                        f"encoder {self.encoder.name} gave NaN or infinity on {'/'.join(walk.key)}"
                    )
                self.cache.put(key, features)
                self._features[key] = features
        self.encoded.append(total)
